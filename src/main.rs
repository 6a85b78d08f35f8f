//! The `promptsieve` command.

fn main() -> std::process::ExitCode {
    promptsieve::cli::run(std::env::args_os()).into()
}
