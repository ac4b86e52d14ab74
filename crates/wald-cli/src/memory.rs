//! An allocator for long columns.

use std::alloc::{GlobalAlloc, Layout, System};

/// The system's allocator, which also asks for huge pages for large blocks, such as the columns that a reader grows.
pub struct HugePages;

fn advised(block: *mut u8, size: usize) -> *mut u8 {
    wald::numeric::memory::prefer_huge_pages(block, size);
    block
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        advised(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
