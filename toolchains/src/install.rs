//! Fetches a pinned package with its ordinary client, checks it, and unpacks the files named. Nothing in it is run.

use std::collections::BTreeMap;
use std::fs::TryLockError;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use sandbox::run_helper;
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::installed::Toolchains;
use crate::package::{Archive, Package, Source};
use crate::toolchain::Toolchain;

/// On Windows, `python3` may only open the Store.
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

pub async fn install(toolchains: &mut Toolchains, package: &Package) -> Result<()> {
    if !package.runs_here() {
        return Err(Error::OnlyForLinux(package.name()));
    }
    fs_err::create_dir_all(toolchains.home())?;
    // Another hlslsmith may be installing the same package.
    let lock = std::fs::File::create(toolchains.home().join("install.lock"))?;
    while let Err(TryLockError::WouldBlock) = lock.try_lock() {
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    toolchains.refresh();
    if toolchains.has(package) {
        return Ok(());
    }

    let folder = toolchains.folder(&package.name());
    if folder.exists() {
        fs_err::remove_dir_all(&folder)?;
    }
    let scratch = tempfile::tempdir_in(toolchains.home())?;
    match package.source {
        Source::Archive(archive) => {
            let contents = fs_err::read(download(archive, scratch.path()).await?)?;
            verify(package, &hex::encode(Sha256::digest(&contents)))?;
            fs_err::create_dir_all(&folder)?;
            for (member, name) in package.files {
                fs_err::write(folder.join(name), unpack(archive, &contents, member)?)?;
                sandbox::make_executable(&folder.join(name))?;
            }
        }
        Source::Conda { name, version, build } => {
            let mut create = Command::new("micromamba");
            create.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]);
            create.arg("--prefix").arg(&folder).arg("--root-prefix").arg(scratch.path());
            create.arg(format!("{name}={version}={build}"));
            run_helper(create).await?;
            // micromamba has checked each download against the channel's index. This checks the index.
            let record = fs_err::read(folder.join(format!("conda-meta/{name}-{version}-{build}.json")))?;
            let record: serde_json::Value = serde_json::from_slice(&record).map_err(io::Error::from)?;
            verify(package, record["sha256"].as_str().unwrap_or_default())?;
        }
    }
    let mut toolchain = Toolchain {
        tool: package.tool.into(),
        version: package.version.into(),
        origin: format!("{}, SHA-256 {}", package.source(), package.sha256),
        own: false,
        path: folder.join(package.main_file()),
        abilities: package.abilities,
        lacks: BTreeMap::new(),
    };
    toolchain.lacks = crate::lacks::lacks_by_mode(toolchains.home(), &toolchain).await?;
    toolchains.register(&Toolchain { path: package.main_file().into(), ..toolchain })
}

fn verify(package: &Package, sha256: &str) -> Result<()> {
    if sha256 != package.sha256 {
        return Err(Error::WrongChecksum {
            package: package.source(),
            found: sha256.into(),
            pinned: package.sha256,
        });
    }
    Ok(())
}

/// Downloads into the empty `folder`, and gives the file's path.
async fn download(archive: Archive, folder: &Path) -> Result<PathBuf> {
    let client = |program: &str, arguments: &[&str]| {
        // On Windows, npm is a script whose extension only a search finds.
        let mut command = Command::new(which::which(program).unwrap_or_else(|_| program.into()));
        command.args(arguments).current_dir(folder);
        command
    };
    match archive {
        Archive::Wheel { requirement, platform, python } => {
            let mut pip = client(PYTHON, &["-m", "pip", "download", "--no-deps", "--only-binary", ":all:"]);
            pip.args(["--platform", platform, "--python-version", python, requirement]);
            run_helper(pip).await?;
        }
        Archive::Sdist { name, version } => {
            // `pip download` would run the archive's setup.py, so pip only says where the archive is.
            let pip =
                client(PYTHON, &["-m", "pip", "index", "versions", "-vv", "--no-binary", ":all:", name]);
            let listing = run_helper(pip).await?;
            let file = format!("/{name}-{version}.tar.gz");
            let link = listing.split_whitespace().find(|word| word.contains("://") && word.contains(&file));
            let mut curl = client("curl", &["--fail", "--silent", "--show-error", "--location"]);
            curl.args([
                "--output",
                "source.tar.gz",
                "--url",
                link.ok_or(Error::NoSourceArchive { name, version })?,
            ]);
            run_helper(curl).await?;
        }
        Archive::Npm(specifier) => {
            run_helper(client("npm", &["pack", "--ignore-scripts", "--silent", specifier])).await?;
        }
    }
    let file = fs_err::read_dir(folder)?.next().ok_or(Error::NothingDownloaded)??;
    Ok(file.path())
}

/// A `member` of the form `outer.cab!inner` is a file in a cabinet in the archive.
fn unpack(archive: Archive, contents: &[u8], member: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some((cabinet, inner)) = member.split_once('!') {
        let mut cabinet = cab::Cabinet::new(Cursor::new(unpack(archive, contents, cabinet)?))?;
        cabinet.read_file(inner)?.read_to_end(&mut bytes)?;
        return Ok(bytes);
    }
    match archive {
        Archive::Wheel { .. } => {
            zip::ZipArchive::new(Cursor::new(contents))?.by_name(member)?.read_to_end(&mut bytes)?;
        }
        Archive::Sdist { .. } | Archive::Npm(_) => {
            let mut tar = tar::Archive::new(flate2::read::GzDecoder::new(contents));
            let mut entries = tar.entries()?.flatten();
            let entry = entries.find(|entry| entry.path().is_ok_and(|path| path == Path::new(member)));
            entry
                .ok_or_else(|| io::Error::other(format!("the archive lacks {member}")))?
                .read_to_end(&mut bytes)?;
        }
    }
    Ok(bytes)
}
