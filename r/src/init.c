/* Registers the one function of the Rust library, and lets it ask whether the user has interrupted. */

#include <Rinternals.h>
#include <R_ext/Rdynload.h>
#include <stdint.h>

SEXP savvy_perform__ffi(SEXP task, SEXP request, SEXP saved, SEXP table);

static void listen(void *unused) { R_CheckUserInterrupt(); }

/* R leaves by a long jump when it is interrupted. That must not cross Rust, so it is caught here. */
int wald_interrupted(void) { return !R_ToplevelExec(listen, NULL); }

/* savvy marks a failure in the pointer's lowest bit. The rest is then a message, or an R error on its way out. */
static SEXP perform(SEXP task, SEXP request, SEXP saved, SEXP table) {
    uintptr_t outcome = (uintptr_t)savvy_perform__ffi(task, request, saved, table);
    SEXP value = (SEXP)(outcome & ~(uintptr_t)1);
    if (outcome & 1) {
        if (TYPEOF(value) != CHARSXP) R_ContinueUnwind(value);
        Rf_errorcall(R_NilValue, "%s", CHAR(value));
    }
    return value;
}

void R_init_wald(DllInfo *library) {
    static const R_CallMethodDef calls[] = {{"C_perform", (DL_FUNC)&perform, 4}, {NULL, NULL, 0}};
    R_registerRoutines(library, NULL, calls, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
}
