//! The `occurra` program.

#[global_allocator]
static ALLOCATOR: occurra::ProgramAllocator = occurra::ProgramAllocator;

fn main() -> std::process::ExitCode {
    occurra::command_line()
}
