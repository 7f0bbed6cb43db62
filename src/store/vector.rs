//! What the hot loops need of the processor: wide instructions chosen at run time, and prefetch.

#![allow(unsafe_code)]

use std::sync::atomic::AtomicU32;

/// Runs `kernel` as compiled for the best instructions that this processor has.
///
/// Mark the closure, and all that it calls, `#[inline(always)]`: only what is inlined here is
/// compiled twice.
#[inline(always)]
pub(crate) fn fastest<R>(kernel: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if x86::has_avx2() {
        // SAFETY: the processor has just reported every feature that `with_avx2` enables.
        return unsafe { x86::with_avx2(kernel) };
    }
    kernel()
}

/// The name of the kernels that [`fastest`] runs.
pub(crate) fn kernels() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    if x86::has_avx2() {
        return "avx2";
    }
    "portable"
}

/// Asks for the cache line of `items[index]`. An index out of bounds does no harm.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    let address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE, and a prefetch neither faults nor changes memory.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: every AArch64 has this instruction, which neither faults nor changes memory.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// The slots of a table that are compared at once.
pub(super) const GROUP: usize = 8;

/// Compares a group of slots at once, where the processor can.
#[derive(Clone, Copy)]
pub(super) struct GroupScan {
    #[cfg(target_arch = "x86_64")]
    has_avx2: bool,
}

impl GroupScan {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            #[cfg(target_arch = "x86_64")]
            has_avx2: x86::has_avx2(),
        }
    }

    /// A bit for each slot that is 0, or equal to `bits` under `mask`. Without AVX2 every slot gets its bit, and so is read on its own.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    pub fn empty_or_matching(self, slots: &[AtomicU32; GROUP], bits: u32, mask: u32) -> u32 {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2 {
            // SAFETY: the processor has reported every feature that the function enables.
            return unsafe { x86::empty_or_matching(slots, bits, mask) };
        }
        u32::MAX
    }
}

/// Evaluates `$body` with the constant `$name` set to `$width` if that is small, and else to 0,
/// so that loops over a marking's words unroll for the widths that most nets have.
macro_rules! with_width {
    ($width:expr, $name:ident => $body:expr) => {
        with_width!($width, $name => $body, 1 2 3 4)
    };
    ($width:expr, $name:ident => $body:expr, $($small:literal)*) => {
        match $width {
            $($small => {
                const $name: usize = $small;
                $body
            })*
            _ => {
                const $name: usize = 0;
                $body
            }
        }
    };
}
pub(crate) use with_width;

/// `WIDTH` if [`with_width`] has set it, so that the compiler sees a constant, and else `width`.
#[inline(always)]
pub(crate) fn known<const WIDTH: usize>(width: usize) -> usize {
    if WIDTH == 0 { width } else { WIDTH }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::sync::LazyLock;

    /// `OCCURRA_PORTABLE` turns the wide kernels off, so that the portable ones can be tested.
    static AVX2: LazyLock<bool> = LazyLock::new(|| {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt")
            && std::env::var_os("OCCURRA_PORTABLE").is_none()
    });

    #[inline(always)]
    pub fn has_avx2() -> bool {
        *AVX2
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn empty_or_matching(
        slots: &[super::AtomicU32; super::GROUP],
        bits: u32,
        mask: u32,
    ) -> u32 {
        let group: __m256i;
        // SAFETY: the 32 bytes are those of `slots`. Other threads may write them, so they are read
        // in assembly, which stands for a relaxed load of each: no aligned 32-bit element is ever torn.
        unsafe {
            std::arch::asm!(
                "vmovdqu {group}, [{slots}]",
                slots = in(reg) slots,
                group = out(ymm_reg) group,
                options(nostack, readonly, pure, preserves_flags),
            );
        }
        let masked = _mm256_and_si256(group, _mm256_set1_epi32(mask as i32));
        let matching = _mm256_cmpeq_epi32(masked, _mm256_set1_epi32((bits & mask) as i32));
        let empty = _mm256_cmpeq_epi32(group, _mm256_setzero_si256());
        _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_or_si256(matching, empty))) as u32
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
    pub fn with_avx2<R>(kernel: impl FnOnce() -> R) -> R {
        kernel()
    }
}
