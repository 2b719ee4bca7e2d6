//! Adds a user's own build of a tool.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use model::PipelineName;

use crate::catalog;
use crate::error::{Error, Result};
use crate::installed::Toolchains;
use crate::lacks;
use crate::package::OwnBuilds;
use crate::tool::Tool;
use crate::toolchain::{Abilities, Toolchain};
use crate::tools::{TOOLS, dxc};

/// A tool of which users can add builds.
#[derive(Clone, Copy)]
struct Addable {
    tool: &'static dyn Tool,
    name: &'static str,
    builds: &'static OwnBuilds,
}

fn addable_tools() -> Vec<Addable> {
    let mut tools = Vec::new();
    for &tool in TOOLS {
        if let Some(distribution) = &tool.info().distribution
            && let Some(builds) = &distribution.own_builds
        {
            tools.push(Addable { tool, name: distribution.name, builds });
        }
    }
    tools
}

/// Registers the executable, library or folder at `path`. `name` is `dxc`, `fxc@nightly` or the like. Adding a name
/// again replaces it.
pub async fn add(toolchains: &mut Toolchains, name: Option<&str>, path: &Path) -> Result<Toolchain> {
    let mut toolchain = inspect(toolchains, name, path, None).await?;
    // What the build before it could do is still tested, since to lose that is a regression.
    if let Some(earlier) = toolchains.installed().iter().find(|earlier| earlier.name() == toolchain.name()) {
        for (mode, lacks) in &mut toolchain.lacks {
            if let Some(lacked) = earlier.lacks.get(mode) {
                lacks.retain(|name| lacked.contains(name));
            }
        }
    }
    toolchains.register(&toolchain)?;
    Ok(toolchain)
}

/// Describes a build without registering it. What must be copied goes into `scratch`, or else into the cache folder.
pub async fn inspect(
    toolchains: &Toolchains,
    name: Option<&str>,
    path: &Path,
    scratch: Option<&Path>,
) -> Result<Toolchain> {
    let original = locate(path)?;
    let name = name.unwrap_or_else(|| guess_tool(&original));
    let (name, version) = name.split_once('@').unwrap_or((name, "local"));
    let tools = addable_tools();
    let Some(&Addable { tool, name, builds }) = tools.iter().find(|addable| addable.name == name) else {
        return Err(Error::NotAddable {
            name: name.into(),
            known: tools.iter().map(|tool| tool.name).collect(),
        });
    };
    PipelineName::check_version(version)?;
    let mut toolchain = Toolchain {
        tool: name.into(),
        version: version.into(),
        origin: original.display().to_string(),
        own: true,
        path: original.clone(),
        abilities: Abilities::NONE,
        lacks: BTreeMap::new(),
    };
    if catalog::pinned(&toolchain.name()).is_some() {
        return Err(Error::NameIsPinned { tool: name, version: version.into() });
    }
    sandbox::check_file(&original).map_err(Error::UnusableFile)?;

    if let Some(library_name) = builds.library_name
        && toolchain.is_library()
    {
        let folder = scratch.map_or_else(|| toolchains.folder(&toolchain.name()), PathBuf::from);
        fs_err::create_dir_all(&folder)?;
        toolchain.path = folder.join(library_name);
        fs_err::copy(original, &toolchain.path)?;
    }
    toolchain.abilities = tool.probe(toolchains.home(), &toolchain).await?;
    toolchain.lacks = lacks::lacks_by_mode(toolchains.home(), &toolchain).await?;
    Ok(toolchain)
}

/// One tool's name can be part of another's, so the longest that the file's name has decides. With none, it is DXC.
fn guess_tool(path: &Path) -> &'static str {
    let file = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut guess = dxc::NAME;
    let mut longest = 0;
    for addable in addable_tools() {
        for part in addable.builds.name_parts {
            if file.contains(part) && part.len() > longest {
                guess = addable.name;
                longest = part.len();
            }
        }
    }
    guess
}

fn locate(path: &Path) -> Result<PathBuf> {
    let found = if path.is_dir() {
        let mut places = addable_tools().into_iter().flat_map(|addable| addable.builds.in_a_folder);
        places.find_map(|inside| Some(path.join(inside)).filter(|candidate| candidate.is_file()))
    } else if path.is_file() {
        Some(path.to_owned())
    } else {
        which::which(path).ok()
    };
    Ok(std::path::absolute(found.ok_or_else(|| Error::NoCompilerAt(path.into()))?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_files_name_tells_its_tool() {
        for (file, tool) in [
            ("bin/glslangValidator", "glslang"),
            ("slangc", "slang"),
            ("clang-dxc", "clang"),
            ("D3DCompiler_47.dll", "fxc"),
            ("spirv-opt", "spirv-tools"),
            ("fxc/wrapper.sh", "dxc"),
        ] {
            assert_eq!(guess_tool(Path::new(file)), tool);
        }
    }
}
