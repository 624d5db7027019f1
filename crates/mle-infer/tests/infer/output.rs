use std::{fs, io};

use mle_infer::{write_whole, write_whole_with};

#[test]
fn a_failure_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.tex");
    write_whole(&path, "old").unwrap();
    let error = write_whole_with(&path, |out| {
        out.write_all(&[b'x'; 200_000])?;
        Err(io::Error::other("gave up"))
    });
    assert!(
        error
            .unwrap_err()
            .to_string()
            .ends_with("table.tex: gave up")
    );
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_folder_or_a_missing_one_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    assert!(write_whole(&folder, "x").is_err());
    let error = write_whole(folder.path().join("missing/a.csv"), "x").unwrap_err();
    assert_eq!(error.cause.kind(), io::ErrorKind::NotFound);
    assert!(!error.to_string().contains(".mle-"), "{error}");
}

#[cfg(unix)]
#[test]
fn permissions_are_ordinary_or_kept() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let (plain, whole) = (folder.path().join("plain"), folder.path().join("whole"));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&plain, "x").unwrap();
    write_whole(&whole, "x").unwrap();
    assert_eq!(mode(&whole), mode(&plain));
    fs::set_permissions(&whole, fs::Permissions::from_mode(0o640)).unwrap();
    write_whole(&whole, "y").unwrap();
    assert_eq!(mode(&whole), 0o640);
}

#[cfg(unix)]
#[test]
fn links_are_followed_even_to_a_new_file() {
    let folder = tempfile::tempdir().unwrap();
    let link = folder.path().join("link");
    std::os::unix::fs::symlink("target", &link).unwrap();
    for contents in ["first", "second"] {
        write_whole(&link, contents).unwrap();
        assert!(link.is_symlink());
        assert_eq!(
            fs::read_to_string(folder.path().join("target")).unwrap(),
            contents
        );
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_is_written_directly() {
    use std::os::fd::AsRawFd;
    let (reader, writer) = io::pipe().unwrap();
    write_whole(format!("/dev/fd/{}", writer.as_raw_fd()), "through").unwrap();
    drop(writer);
    assert_eq!(io::read_to_string(reader).unwrap(), "through");
}
