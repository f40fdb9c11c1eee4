/* A small study with libflopcast: how much does Linpack gain from faster links? */
#include <flopcast/simulator.h>

#include <stdio.h>

int main(void) {
    fc_error *error = NULL;
    fc_context *context = fc_context_new(fc_workloads);
    fc_platform *platform = fc_platform_load(context, "example", &error);
    fc_job_request *request = platform ? fc_job_request_new(context, "linpack", &error) : NULL;
    const char *bandwidths[] = {"1 Gb/s", "10 Gb/s", "100 Gb/s"};
    for (int i = 0; i < 3 && !error && fc_platform_set(platform, "network.bandwidth", bandwidths[i], &error);
         i++) {
        fc_job_request_set_platform(request, platform);
        fc_job_request_set(request, "n", "20000");
        fc_job_request_set(request, "grid", "4x4");
        fc_job_request_set(request, "layout.cpu_ranks", "1");
        fc_plan *plan = fc_plan_new(request, 0, &error);
        fc_result *result = plan ? fc_simulate(plan, NULL, &error) : NULL;
        if (result)
            printf("%8s: %6.0f Gflop/s, %2.0f %% of the time in messages\n", bandwidths[i], result->gflops,
                   100 * result->messaging_s / result->time_s);
        fc_result_free(result);
        fc_plan_free(plan);
    }
    int status = error ? fc_error_status(error) : 0;
    if (error)
        (void)fprintf(stderr, "%s\n", fc_error_message(error));
    fc_error_free(error);
    fc_job_request_free(request);
    fc_platform_free(platform);
    fc_context_free(context);
    return status;
}
