//! The program's allocator: the system's, with huge pages for large blocks.
//!
//! A graph's arrays are hundreds of megabytes, written once and read at random. On small pages a
//! fifth of a full report goes into page faults. It is part of the program and not of the library,
//! which leaves the choice of an allocator to its users.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

const LARGE: usize = 4 << 20;

pub struct HugePages;

/// Returns `block`, which has `size` bytes unless it is null.
#[inline]
fn advised(block: *mut u8, size: usize) -> *mut u8 {
    if size >= LARGE && !block.is_null() {
        advise(block, size);
    }
    block
}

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
unsafe impl GlobalAlloc for HugePages {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `alloc`.
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `alloc_zeroed`.
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `realloc`, and `block` came from `System`.
        advised(unsafe { System.realloc(block, layout, size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller upholds the contract of `dealloc`, and `block` came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}
