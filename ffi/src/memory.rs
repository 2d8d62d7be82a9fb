//! JavaScript has no memory that the module can read, so it borrows some of the module's.

use std::alloc::{Layout, alloc, dealloc};

fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes.max(1), align_of::<u64>()).ok()
}

/// Room for any of the interface's structs, or null if there is none.
/// cbindgen:ignore
#[unsafe(no_mangle)]
extern "C" fn hf_allocate(bytes: usize) -> *mut u8 {
    // SAFETY: the size is not zero.
    layout(bytes).map_or(std::ptr::null_mut(), |layout| unsafe { alloc(layout) })
}

/// Takes back what `hf_allocate` gave for that many bytes.
/// cbindgen:ignore
#[unsafe(no_mangle)]
unsafe extern "C" fn hf_deallocate(start: *mut u8, bytes: usize) {
    if let Some(layout) = layout(bytes) {
        // SAFETY: it was allocated with this layout.
        unsafe { dealloc(start, layout) }
    }
}
