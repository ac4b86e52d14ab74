//! Memory for long columns.

/// A column of zeros. A first pass over a long one would spend more time on page faults than on arithmetic, so it
/// asks for huge pages.
pub fn zeros<T: Clone + Default>(length: usize) -> Vec<T> {
    let mut column = vec![T::default(); length];
    prefer_huge_pages(column.as_mut_ptr().cast(), size_of_val(&column[..]));
    column
}

/// On Linux, asks for huge pages for a block of this many bytes, if it is large.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn prefer_huge_pages(block: *mut u8, size: usize) {
    #[cfg(target_os = "linux")]
    if size >= 3 << 20 && !block.is_null() {
        let before = block.addr() % 4096;
        // SAFETY: this advice changes no byte and no mapping. If it is refused, the pages stay as they are.
        unsafe { libc::madvise(block.wrapping_sub(before).cast(), before + size, libc::MADV_HUGEPAGE) };
    }
}
