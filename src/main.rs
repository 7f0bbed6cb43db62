//! The `occurra` program.

fn main() -> std::process::ExitCode {
    occurra::command_line()
}
