//! The real binary, on loopback.

use std::{
    io::{BufRead, BufReader, Read},
    net::SocketAddr,
    process::{Child, ChildStdout, Command, Stdio},
    thread::{self, JoinHandle},
};

use super::{Flags, World};

pub const OPEN: &[&str] = &["--open-registration", "--no-rate-limits"];

pub struct Process {
    pub address: SocketAddr,
    pub child: Child,
    stdout: BufReader<ChildStdout>,
    stderr: Option<JoinHandle<String>>,
}

/// A write past a limit on file size fails, as on a full disk, instead of raising a signal.
pub fn command(data: &(impl Flags + ?Sized), flags: &[&str]) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", r#"trap '' XFSZ; exec "$@""#, "sh", env!("CARGO_BIN_EXE_bare-server"), "serve"]);
    command.args(data.flags()).args(flags).env("BARE_LISTEN", "127.0.0.1:0");
    command
}

pub fn admin(name: &str, data: &(impl Flags + ?Sized)) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bare-server"));
    command.arg(name).args(data.flags());
    command
}

/// What a command that must succeed says.
#[track_caller]
pub fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// What a command that must fail says.
pub fn complaint(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(!output.status.success() && output.stdout.is_empty());
    String::from_utf8(output.stderr).unwrap()
}

impl Process {
    pub fn start(data: &(impl Flags + ?Sized), flags: &[&str]) -> Self {
        Self::spawn(&mut command(data, flags))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut stdout, stderr) = (BufReader::new(child.stdout.take().unwrap()), child.stderr.take().unwrap());
        let stderr = thread::spawn(move || std::io::read_to_string(stderr).unwrap());
        let mut line = String::new();
        stdout.read_line(&mut line).unwrap();
        let Some(address) = line.trim().strip_prefix("listening on http://") else { panic!("{:?}", stderr.join()) };
        Self { address: address.parse().unwrap(), child, stdout, stderr: Some(stderr) }
    }

    /// The next line that it prints.
    pub fn line(&mut self) -> String {
        (&mut self.stdout).lines().next().unwrap().unwrap()
    }

    pub fn world(&self) -> World {
        World::At(self.address)
    }

    /// Asks it to stop, and returns all that it printed after its first line.
    pub fn stop(mut self) -> String {
        assert!(Command::new("sh").args(["-c", &format!("kill {}", self.child.id())]).status().unwrap().success());
        assert!(self.child.wait().unwrap().success());
        let mut output = self.stderr.take().unwrap().join().unwrap();
        self.stdout.read_to_string(&mut output).unwrap();
        output
    }

    #[cfg(target_os = "linux")]
    pub fn peak_memory_mib(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        line.trim().trim_end_matches(" kB").parse::<u64>().unwrap() / 1024
    }
}

/// SIGKILL.
impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
