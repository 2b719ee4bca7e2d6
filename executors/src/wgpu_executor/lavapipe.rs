//! The settings of lavapipe, Mesa's software driver.

use model::{IssuePart, Tracker};

pub(super) const NAME: &str = "lavapipe";
/// What it calls itself.
pub(super) const VULKAN_NAME: &str = "llvmpipe";
pub(super) const TRACKER: Tracker = Tracker {
    address: "https://gitlab.freedesktop.org/mesa/mesa/-/issues",
    template: &[
        ("System information", &[IssuePart::Environment]),
        (
            "Describe the issue",
            &[IssuePart::Description, IssuePart::Expected, IssuePart::Reproducer, IssuePart::Workaround],
        ),
        ("Regression", &[IssuePart::Versions]),
        ("Log files", &[IssuePart::Actual]),
    ],
};
/// Its manifest, within a conda environment.
pub(super) const MANIFEST: &str = "share/vulkan/icd.d/lvp_icd.x86_64.json";

/// This variable says how many bits it computes on at once.
pub(super) const VECTOR_WIDTH: &str = "LP_NATIVE_VECTOR_WIDTH";
pub(super) const WAVE_SIZES: [u32; 3] = [4, 8, 16];
/// The most lanes that it chooses by itself. Mesa leaves the wider mode off as unproven.
pub(super) const PROVEN_WAVE_SIZE: u32 = 8;
/// With this setting, it leaves out LLVM's optimiser.
pub(super) const UNOPTIMISED: (&str, &str) = ("GALLIVM_PERF", "nopt");

/// Each lane has 32 bits.
pub(super) fn vector_width(wave_size: u32) -> u32 {
    32 * wave_size
}

/// Whether the user has chosen the wave size.
pub(super) fn has_fixed_width() -> bool {
    std::env::var_os(VECTOR_WIDTH).is_some()
}
