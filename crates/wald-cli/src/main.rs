fn main() -> std::process::ExitCode {
    wald_cli::run(&std::env::args_os().collect::<Vec<_>>()).into()
}
