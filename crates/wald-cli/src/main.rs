fn main() -> std::process::ExitCode {
    wald_cli::run(std::env::args_os()).into()
}
