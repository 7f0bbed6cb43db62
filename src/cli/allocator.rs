//! The program's allocator: the system's, with huge pages for large blocks, and with the end of
//! memory as a limit like any other.
//!
//! A graph's arrays are hundreds of megabytes, written once and read at random. On small pages a
//! fifth of a full report goes into page faults. Only the program and the Python package install it:
//! the library leaves the choice of an allocator to its users.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use occurra::Stop;
use occurra::program::address_space;

use super::watchdog;

const LARGE: usize = 4 << 20;

/// Address space that is set aside, so that the program can still report that there is no more.
static RESERVE: Mutex<Vec<u8>> = Mutex::new(Vec::new());
const RESERVE_BYTES: usize = 8 << 20;

/// False in the process of a Python script, which is not ours to replace when memory ends.
static OWNS_PROCESS: AtomicBool = AtomicBool::new(false);

pub(super) fn own_process() {
    OWNS_PROCESS.store(true, Relaxed);
}

/// The allocator of the `occurra` program.
pub struct ProgramAllocator;

/// Fits the allocator to a limited address space. Call it while there is one thread.
pub(super) fn prepare() {
    let Some(address_space) = address_space() else { return };
    let reserve = Vec::with_capacity(RESERVE_BYTES);
    _ = RESERVE.lock().map(|mut held| *held = reserve);
    // glibc maps 64 MiB for each arena, and would make eight arenas per core.
    let arenas = (address_space / 16 / (64 << 20)).clamp(1, 1024);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes no pointer, and no other thread is allocating yet.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, arenas as libc::c_int);
    }
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    let _ = arenas;
}

pub(super) fn release_reserve() {
    _ = RESERVE.lock().map(|mut held| *held = Vec::new());
}

/// Gives the pages of freed blocks back to the system, where the allocator would keep them.
pub(super) fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` takes no pointer, is thread-safe and changes no block that is in use.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Returns `block`, which has `size` bytes. If it is null, the job is cut short instead.
#[inline]
fn accepted(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() {
        if OWNS_PROCESS.load(Relaxed) {
            refused();
        }
    } else if size >= LARGE {
        advise(block, size);
    }
    block
}

/// An allocator must not unwind, and `extern "C"` makes sure of it.
#[cold]
extern "C" fn refused() -> ! {
    watchdog::cut_short(Stop::Memory)
}

#[cfg(not(target_os = "linux"))]
fn advise(_: *mut u8, _: usize) {}

#[cfg(target_os = "linux")]
#[cold]
fn advise(block: *mut u8, size: usize) {
    // SAFETY: `sysconf` only reads. The advice changes no byte, and covers just the pages that the
    // block touches. They are advised whole, so that the mapping stays in one piece and can be
    // grown in place. A refusal leaves small pages, which is no error.
    unsafe {
        let before = block.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::madvise(block.wrapping_sub(before).cast(), before + size, libc::MADV_HUGEPAGE);
    }
}

// SAFETY: every call goes to `System` with its arguments unchanged, and returns what that gave.
unsafe impl GlobalAlloc for ProgramAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `alloc`.
        accepted(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `alloc_zeroed`.
        accepted(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `realloc`, and `block` came from `System`.
        accepted(unsafe { System.realloc(block, layout, size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller upholds the contract of `dealloc`, and `block` came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}
