//! Compiles the validator's part of the C++ source that `spirv-tools-sys` carries.
//!
//! That crate's own build also compiles the optimiser, which we never call, and compiles each file apart. The files
//! share most of their headers, so compiling many as one unit takes a fraction of the time.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A replacement for the allocator, and the options of two other tools.
const NOT_NEEDED: [&str; 3] = ["mimalloc.cpp", "spirv_fuzzer_options.cpp", "spirv_reducer_options.cpp"];

/// The folder into which cargo has unpacked `spirv-tools-sys`.
fn package_folder() -> Result<PathBuf> {
    let output = Command::new(env::var("CARGO")?)
        .args(["metadata", "--format-version=1", "--locked", "--filter-platform", &env::var("TARGET")?])
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let packages = metadata["packages"].as_array().ok_or("cargo lists no packages")?;
    let package = packages.iter().find(|package| package["name"] == "spirv-tools-sys");
    let manifest = package.and_then(|package| package["manifest_path"].as_str());
    Ok(Path::new(manifest.ok_or("cargo does not list spirv-tools-sys")?).with_file_name(""))
}

fn sources_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let is_needed = !NOT_NEEDED.iter().any(|name| path.ends_with(name));
        if path.extension().is_some_and(|extension| extension == "cpp") && is_needed {
            sources.push(path);
        }
    }
    sources.sort();
    Ok(sources)
}

/// Writes a file that includes all of `sources`.
fn unit(name: &str, sources: &[PathBuf]) -> Result<PathBuf> {
    let mut text = String::new();
    for source in sources {
        writeln!(text, "#include \"{}\"", source.display())?;
    }
    let path = Path::new(&env::var("OUT_DIR")?).join(name);
    fs::write(&path, text)?;
    Ok(path)
}

fn main() -> Result<()> {
    let package = package_folder()?;
    let source = package.join("spirv-tools/source");
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").warnings(false);
    build.flag_if_supported("-fno-exceptions").flag_if_supported("-fno-rtti");
    let headers = ["spirv-headers/include", "spirv-headers/include/spirv/unified1"];
    for folder in ["spirv-tools", "spirv-tools/include", "generated"].into_iter().chain(headers) {
        build.include(package.join(folder));
    }
    let mut core = [sources_in(&source)?, sources_in(&source.join("util"))?].concat();
    let mut validator = sources_in(&source.join("val"))?;
    // This file has a private function of the same name as another of the validator's, so it joins the other unit.
    core.extend(validator.extract_if(.., |path| path.ends_with("validate_ray_tracing_reorder.cpp")));
    build.define("SPIRV_CHECK_CONTEXT", None);
    // Some invalid modules fail an assertion before the check that would refuse them. A release of spirv-val has none either.
    build.define("NDEBUG", None);
    build.file(unit("core.cpp", &core)?).file(unit("validator.cpp", &validator)?);
    build.try_compile("spirv-val")?;
    println!("cargo::rerun-if-changed={}", source.display());
    Ok(())
}
