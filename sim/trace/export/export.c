/* The library's export of a platform: its XML, a host file, and the command that runs them. */
#include "base/output.h"
#include "platform/topology.h"
#include "trace/export/hosts.h"
#include "trace/export/xml.h"

#include <string.h>

static char *hosts_text(const fc_platform *platform) {
    GString *out = g_string_new(NULL);
    for (int node = 0; node < platform->node_count; node++)
        g_string_append_printf(out, FC_HOST ":%d\n", node, (int)fc_type_of(platform, node)->cores);
    return g_string_free(out, FALSE);
}

/* NULL beside a stream. */
static char *hosts_path(const char *path) {
    size_t stem = strlen(path) - (g_str_has_suffix(path, ".xml") ? strlen(".xml") : 0);
    return fc_output_is_stream(path) ? NULL : g_strdup_printf("%.*s.hosts", (int)stem, path);
}

static char *shell_word(const char *path) {
    return g_regex_match_simple("^[A-Za-z0-9_./+-]+$", path, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0)
               ? g_strdup(path)
               : g_shell_quote(path);
}

/* smpirun names a network model itself, and that overrides the file's. The log would repeat every option. */
static json_t *command_for(const fc_smpi *smpi, const char *path, const char *hosts, const char *more) {
    g_autofree char *platform = shell_word(path);
    g_autofree char *hostfile = shell_word(hosts);
    g_autofree char *command = g_strdup_printf(
        "smpirun --cfg=network/model:%s --log=xbt_cfg.thres:warning -platform %s -hostfile %s%s",
        fc_text_in(smpi->options, "network/model"), platform, hostfile, more);
    return fc_json_text(command);
}

static char *summary_of(const fc_smpi *smpi, const char *path, const char *hosts) {
    const char *file = hosts ? path : "FILE.xml";
    g_autoptr(json_t) made =
        json_pack("{s:o, s:o, s:o*, s:o, s:o, s:O, s:o}", "platform", fc_json_text(smpi->platform->name),
                  "file", fc_json_text(path), "hostfile", hosts ? fc_json_text(hosts) : NULL, "command",
                  command_for(smpi, file, hosts ? hosts : "HOSTS", ""), "replay_command",
                  command_for(smpi, file, "DIR/" FC_TI_HOSTS, " -replay DIR/" FC_TI_INDEX), "options",
                  smpi->options, "lost", fc_xml_losses(smpi));
    return json_dumps(made, JSON_INDENT(2));
}

char *fc_platform_export(const fc_platform *platform, const char *path, bool force, GError **error) {
    for (int module = 0; module < platform->module_count; module++) {
        if (platform->modules[module].topology->whole) {
            fc_refuse(error, platform->name,
                      "its network is a SimGrid platform already, and cannot be exported; give smpirun that "
                      "XML file, and the hosts that --ti-trace writes");
            return NULL;
        }
    }
    if (!fc_output_ensure(path, &fc_xml_output, force, error) || !fc_output_check(path, error))
        return NULL;
    g_autofree char *hosts = hosts_path(path);
    if (hosts && !(fc_output_ensure(hosts, &fc_hosts_output, force, error) && fc_output_check(hosts, error)))
        return NULL;
    g_auto(fc_smpi) smpi = fc_smpi_of(platform);
    g_autofree char *xml = fc_xml_text(&smpi, error);
    g_autofree char *listed = hosts_text(platform);
    if (!xml || !fc_output_write(path, xml, error) || (hosts && !fc_output_write(hosts, listed, error)))
        return NULL;
    return summary_of(&smpi, path, hosts);
}
