//! The tools `files` and `bundle`. cap-std keeps each path, and each link on it, within its folder.

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use cap_std::ambient_authority;
use cap_std::fs::Dir;

use crate::program::Value;

/// The hidden names that procedures work with, and that hold no keys.
const SHOWN: [&str; 3] = [".agents", ".github", ".gitignore"];

/// The folder that `path` is in, and the rest of it. A relative one is in the first.
fn locate<'p>(folders: &[PathBuf], path: &'p Path) -> io::Result<(Dir, &'p Path)> {
    let inside = folders.iter().find_map(|folder| Some((folder, path.strip_prefix(folder).ok()?)));
    let (folder, rest) = inside.unwrap_or((&folders[0], path));
    let (folder, rest) = (
        Dir::open_ambient_dir(folder, ambient_authority())?,
        if rest.as_os_str().is_empty() { Path::new(".") } else { rest },
    );
    screen(&folder, rest).map(|()| (folder, rest))
}

/// Refuses the files that hold keys or decide what is allowed, by whatever link they are reached.
fn screen(folder: &Dir, path: &Path) -> io::Result<()> {
    let is_closed = |part: Component| {
        let Component::Normal(name) = part else { return false };
        let name = name.to_string_lossy().to_lowercase();
        name == "playbooks.toml" || name.starts_with('.') && !SHOWN.contains(&name.as_str())
    };
    let existing = path.ancestors().find(|ancestor| folder.symlink_metadata(ancestor).is_ok());
    let real = existing.map(|existing| folder.canonicalize(existing)).transpose()?.unwrap_or_default();
    if path.components().chain(real.components()).any(is_closed) {
        return Err(io::Error::other("hidden files and playbooks.toml are out of bounds"));
    }
    // Opening a pipe would block for ever.
    if folder.metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return Err(io::Error::other("it is neither a file nor a folder"));
    }
    Ok(())
}

pub fn read(folders: &[PathBuf], path: &Path) -> io::Result<Value> {
    let (folder, path) = locate(folders, path)?;
    if folder.is_dir(path) {
        let name = |entry: cap_std::fs::DirEntry| {
            Ok(entry.file_name().to_string_lossy().into_owned() + if entry.file_type()?.is_dir() { "/" } else { "" })
        };
        let mut names = folder.read_dir(path)?.map(|entry| name(entry?)).collect::<io::Result<Vec<_>>>()?;
        names.sort();
        return Ok(names.into_iter().map(Value::from).collect());
    }
    text(folder.open(path)?)
}

pub fn text(file: impl Read) -> io::Result<Value> {
    Ok(io::read_to_string(file.take(Value::MAX_BYTES as u64 + 1))?.trim_start_matches('\u{feff}').into())
}

pub fn write(folders: &[PathBuf], path: &Path, text: &str) -> io::Result<Value> {
    let (folder, path) = locate(folders, path)?;
    // Making a folder could turn the rest of the path into one that was not screened.
    if path.components().any(|part| part == Component::ParentDir) {
        return Err(io::Error::other("give the path without `..`"));
    }
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .map(|parent| folder.create_dir_all(parent))
        .transpose()?;
    folder.write(path, text).map(|()| Value::Null)
}
