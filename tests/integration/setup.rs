//! Finding and installing the runtime. A stand-in for pip keeps these tests off the network.

use std::process::Command;

use crate::common::{ATTACK, Folder, Run, command, run, runtime};

/// The command with its cache in `folder`, and no programs but those in its `bin`.
fn isolated(folder: &Folder, arguments: &[&str]) -> Command {
    let mut command = command(arguments);
    command.env("PROMPTSIEVE_CACHE", folder.path("cache")).env("PATH", folder.path("bin"));
    command.env_remove("ORT_DYLIB_PATH");
    command
}

#[track_caller]
fn assert_fails(run: Run, advice: &str) {
    assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains(advice), "{run:?}");
}

#[test]
fn without_pip_the_error_says_what_to_do() {
    for arguments in [&["setup"][..], &["scan", ATTACK]] {
        assert_fails(run(&mut isolated(&Folder::new(), arguments), ""), "ORT_DYLIB_PATH");
    }
}

#[test]
fn an_explicit_runtime_wins_and_needs_no_pip() {
    let folder = Folder::new();
    let scan = |library: &str| run(isolated(&folder, &["scan", ATTACK]).env("ORT_DYLIB_PATH", library), "");
    assert_eq!(scan(runtime().to_str().unwrap()).status, 1);
    for library in [folder.path("missing.so"), folder.write("text.so", "no library")] {
        assert_fails(scan(&library), &library);
    }
}

#[test]
fn a_missing_model_is_an_error_even_where_a_pattern_matches() {
    let folder = Folder::new();
    assert_fails(
        run(&mut command(&["scan", "--model", &folder.path("none"), ATTACK]), ""),
        "onnx/model.onnx",
    );
}

/// These install the pinned library, so they take it from the user's cache, whatever `ORT_DYLIB_PATH` says.
#[cfg(unix)]
mod through_pip {
    use std::fs::{self, File, Permissions};
    use std::io::Write;
    use std::os::unix::fs::PermissionsExt;
    use std::path::PathBuf;

    use zip::write::SimpleFileOptions;

    use super::*;

    /// The runtime that `setup` leaves in place.
    fn set_up(setup: &mut Command) -> PathBuf {
        run(setup, "").json()["runtime"].as_str().unwrap().into()
    }

    /// A folder whose pip saves a wheel with the pinned library, as `alter` leaves it.
    fn with_pip(alter: fn(&mut Vec<u8>)) -> Folder {
        let pinned = set_up(command(&["setup", "--json"]).env_remove("ORT_DYLIB_PATH"));
        let mut library = fs::read(&pinned).unwrap();
        alter(&mut library);
        let folder = Folder::new();
        let mut wheel = zip::ZipWriter::new(File::create(folder.path("runtime.whl")).unwrap());
        let name = format!("onnxruntime/capi/{}", pinned.file_name().unwrap().display());
        let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        wheel.start_file(name, stored).unwrap();
        wheel.write_all(&library).unwrap();
        wheel.finish().unwrap();
        let pip =
            folder.write("bin/python3", format!("#!/bin/sh\n/bin/cp '{}' .\n", folder.path("runtime.whl")));
        fs::set_permissions(pip, Permissions::from_mode(0o755)).unwrap();
        folder
    }

    #[test]
    fn racing_first_runs_install_it_and_later_runs_need_no_pip() {
        let folder = with_pip(|_| {});
        let scan = || run(&mut isolated(&folder, &["scan", "--json", ATTACK]), "");
        std::thread::scope(|scope| {
            for racer in [scope.spawn(scan), scope.spawn(scan)] {
                assert_eq!(racer.join().unwrap().json()["verdict"], "block");
            }
        });

        let installed = set_up(&mut isolated(&folder, &["setup", "--json"]));
        File::options().write(true).open(installed).unwrap().set_len(1 << 20).unwrap();
        let mended = scan();
        assert!(mended.status == 1 && mended.stderr.contains("installing"), "{mended:?}");

        fs::remove_dir_all(folder.path("bin")).unwrap();
        let offline = scan();
        assert_eq!((offline.status, &*offline.stderr), (1, ""));
    }

    #[test]
    fn a_library_with_the_wrong_hash_is_not_installed() {
        let folder = with_pip(|library| library[5000] ^= 1);
        assert_fails(run(&mut isolated(&folder, &["setup"]), ""), "SHA-256");
        assert!(!fs::exists(folder.path("cache")).unwrap());
    }
}
