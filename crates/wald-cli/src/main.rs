//! The `wald` binary. What affects the whole process is here, and not in the library, which Python links too.

#[cfg(unix)]
mod interrupts;
mod memory;

#[global_allocator]
static ALLOCATOR: memory::HugePages = memory::HugePages;

fn main() -> std::process::ExitCode {
    wald_table::hush_decoders();
    let uninterrupted = |work: &mut dyn FnMut()| {
        #[cfg(unix)]
        let _held = interrupts::hold();
        work();
    };
    wald_cli::run_sheltered(&std::env::args_os().collect::<Vec<_>>(), uninterrupted).into()
}
