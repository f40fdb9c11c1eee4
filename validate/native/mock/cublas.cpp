/* The mock of cuBLAS, on the host's BLAS. It refuses the leading dimensions that cuBLAS documents as wrong.
 */
#include "validate/native/mock/mock.h"

#include <algorithm>
#include <cblas.h>
#include <cublasXt.h>

namespace {

CBLAS_TRANSPOSE op_of(cublasOperation_t op) {
    return op == CUBLAS_OP_N ? CblasNoTrans : CblasTrans;
}

CBLAS_UPLO triangle_of(cublasFillMode_t triangle) {
    return triangle == CUBLAS_FILL_MODE_LOWER ? CblasLower : CblasUpper;
}

CBLAS_DIAG diagonal_of(cublasDiagType_t diagonal) {
    return diagonal == CUBLAS_DIAG_UNIT ? CblasUnit : CblasNonUnit;
}

bool holds(int ld, int rows) {
    return ld >= std::max(rows, 1);
}

/* The last operand is the result. */
cublasStatus_t start(const std::string &name, bool valid, std::initializer_list<const double *> operands,
                     const std::function<void()> &work) {
    mock::log(name + " on " + mock::memory_of(*std::rbegin(operands)));
    if (valid && std::all_of(operands.begin(), operands.end(), mock::reach))
        mock::enqueue(work);
    return valid ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the declarations are NVIDIA's

cublasStatus_t cublasCreate(cublasHandle_t *) {
    mock::log("cublasCreate");
    return mock::is_to_fail("cublasCreate") ? CUBLAS_STATUS_NOT_INITIALIZED : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t, cudaStream_t) {
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t) {
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDgemm(cublasHandle_t, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n,
                           int k, const double *alpha, const double *a, int lda, const double *b, int ldb,
                           const double *beta, double *c, int ldc) {
    bool valid =
        holds(lda, op_a == CUBLAS_OP_N ? m : k) && holds(ldb, op_b == CUBLAS_OP_N ? k : n) && holds(ldc, m);
    return start("cublasDgemm", valid, {a, b, c}, [=, by = *alpha, kept = *beta] {
        cblas_dgemm(CblasColMajor, op_of(op_a), op_of(op_b), m, n, k, by, a, lda, b, ldb, kept, c, ldc);
    });
}

cublasStatus_t cublasDtrsm(cublasHandle_t, cublasSideMode_t side, cublasFillMode_t triangle,
                           cublasOperation_t op, cublasDiagType_t diagonal, int m, int n, const double *alpha,
                           const double *a, int lda, double *b, int ldb) {
    bool left = side == CUBLAS_SIDE_LEFT;
    return start("cublasDtrsm", holds(lda, left ? m : n) && holds(ldb, m), {a, b}, [=, by = *alpha] {
        cblas_dtrsm(CblasColMajor, left ? CblasLeft : CblasRight, triangle_of(triangle), op_of(op),
                    diagonal_of(diagonal), m, n, by, a, lda, b, ldb);
    });
}

cublasStatus_t cublasDgemv(cublasHandle_t, cublasOperation_t op, int m, int n, const double *alpha,
                           const double *a, int lda, const double *x, int incx, const double *beta, double *y,
                           int incy) {
    return start("cublasDgemv", holds(lda, m), {a, x, y}, [=, by = *alpha, kept = *beta] {
        cblas_dgemv(CblasColMajor, op_of(op), m, n, by, a, lda, x, incx, kept, y, incy);
    });
}

cublasStatus_t cublasDtrsv(cublasHandle_t, cublasFillMode_t triangle, cublasOperation_t op,
                           cublasDiagType_t diagonal, int n, const double *a, int lda, double *x, int incx) {
    return start("cublasDtrsv", holds(lda, n), {a, x}, [=] {
        cblas_dtrsv(CblasColMajor, triangle_of(triangle), op_of(op), diagonal_of(diagonal), n, a, lda, x,
                    incx);
    });
}

cublasStatus_t cublasXtCreate(cublasXtHandle_t *) {
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasXtDeviceSelect(cublasXtHandle_t, int, int[]) {
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasXtDestroy(cublasXtHandle_t) {
    return CUBLAS_STATUS_SUCCESS;
}

/* It blocks, and takes any memory. */
cublasStatus_t cublasXtDgemm(cublasXtHandle_t, cublasOperation_t op_a, cublasOperation_t op_b, size_t m,
                             size_t n, size_t k, const double *alpha, const double *a, size_t lda,
                             const double *b, size_t ldb, const double *beta, double *c, size_t ldc) {
    for (const double *operand : std::initializer_list<const double *>{a, b, c})
        mock::log(std::string("cublasXtDgemm on ") + mock::memory_of(operand));
    cblas_dgemm(CblasColMajor, op_of(op_a), op_of(op_b), static_cast<int>(m), static_cast<int>(n),
                static_cast<int>(k), *alpha, a, static_cast<int>(lda), b, static_cast<int>(ldb), *beta, c,
                static_cast<int>(ldc));
    return CUBLAS_STATUS_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
