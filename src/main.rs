//! The `occurra` program.

#[cfg(target_os = "linux")]
#[path = "store/allocator.rs"]
mod allocator;

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: allocator::HugePages = allocator::HugePages;

fn main() -> std::process::ExitCode {
    occurra::command_line()
}
