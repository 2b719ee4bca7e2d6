//! The pinned builds of DXC.

use model::Language;

use crate::package::{Archive, Package, Source};
use crate::toolchain::Abilities;

pub(crate) const NAME: &str = "dxc";

/// Dawn's package for Node carries both DXC and FXC.
pub(in crate::tools) const DAWN: Source = Source::Archive(Archive::Npm("webgpu@0.6.2"));
pub(in crate::tools) const DAWN_SHA256: &str =
    "77a6be6513b9f7c2e94425620ce603efb38cdc5d0393e1b31a1b0c8479330ffd";

const WHEEL_FILES: &[(&str, &str)] =
    &[("slangpy/dxcompiler.dll", "dxcompiler.dll"), ("slangpy/dxil.dll", "dxil.dll")];
const MODERN: Abilities = Abilities {
    spirv: true,
    maximal_reconvergence: true,
    default_language: Language::Hlsl2021,
    ..Abilities::NONE
};
const OLD: Abilities = Abilities { spirv: true, ..Abilities::NONE };

pub(super) const PACKAGES: &[Package] = &[
    Package {
        tool: NAME,
        version: "1.9.5517",
        default: true,
        third_party: false,
        source: DAWN,
        sha256: DAWN_SHA256,
        files: &[("package/dist/win32-x64/dxcompiler.dll", "dxcompiler.dll")],
        abilities: Abilities { spirv: false, maximal_reconvergence: false, ..MODERN },
    },
    Package {
        tool: NAME,
        version: "1.9.2602",
        default: true,
        third_party: false,
        source: Source::windows_wheel("slangpy==0.43.1"),
        sha256: "878021bd2a8dad27eae9aae4f252b6ebbd7d29f3ae545c02bce6c619968720eb",
        files: WHEEL_FILES,
        abilities: MODERN,
    },
    Package {
        tool: NAME,
        version: "1.8.2407",
        default: true,
        third_party: false,
        source: Source::windows_wheel("slangpy==0.40.1"),
        sha256: "5893968c3350d5103736fe7e0209eb2673e2b223f84529f9a8efd507205d7171",
        files: WHEEL_FILES,
        abilities: MODERN,
    },
    Package {
        tool: NAME,
        version: "1.6.2112",
        default: false,
        third_party: true,
        source: Source::Archive(Archive::Wheel {
            requirement: "compushady==0.17.5",
            platform: "win_amd64",
            python: "3.9",
        }),
        sha256: "f095ce921bddbeaffa487bc749b96636d1a028c2d9569dfb5d5eed36f6c8dcdd",
        files: &[
            ("compushady/backends/dxcompiler.dll", "dxcompiler.dll"),
            ("compushady/backends/dxil.dll", "dxil.dll"),
        ],
        abilities: OLD,
    },
    Package {
        tool: NAME,
        version: "1.6.13",
        default: false,
        third_party: true,
        source: Source::Archive(Archive::Sdist { name: "compushady", version: "0.17.5" }),
        sha256: "5052caf9e955d8e7a48e22f536e82b44b72e83af46e824a9e99157c7809de691",
        files: &[("compushady-0.17.5/compushady/backends/libdxcompiler_x86_64.so.3.7", "libdxcompiler.so")],
        abilities: Abilities { extra_slots: 2, ..OLD },
    },
];
