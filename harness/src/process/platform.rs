//! Everything that is particular to Linux: process groups, signals and `/proc`.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use procfs::process::{FDTarget, MMapPath, Process, Stat};
use rustix::process::{Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};

/// A child and whatever it starts. The leader is reaped only after the group is killed, so the
/// group's id cannot have passed to a stranger.
pub(super) struct Group {
    leader: Child,
}

#[derive(Default)]
pub(super) struct Usage {
    pub cpu: Duration,
    pub memory_bytes: u64,
    pub runnable: bool,
}

fn cpu(stat: &Stat) -> Duration {
    let ticks = stat.utime + stat.stime + (stat.cutime + stat.cstime).unsigned_abs();
    Duration::from_secs_f64(ticks as f64 / procfs::ticks_per_second() as f64)
}

impl Group {
    pub fn start(command: &mut Command) -> Result<Self> {
        let prepare = || {
            // If we are killed outright, the kernel ends the child.
            rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
            // Crashes are routine here, and a core file for each would fill the disk.
            Ok(rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?)
        };
        // SAFETY: `prepare` makes two system calls, and neither allocates nor locks.
        #[expect(unsafe_code)]
        let started =
            unsafe { command.env("RUST_BACKTRACE", "0").process_group(0).pre_exec(prepare) }.spawn();
        started
            .map(|leader| Self { leader })
            .map_err(|error| Error::Setup(format!("cannot run {}: {error}", command.get_program().display())))
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.leader)
    }

    pub fn pipes(&mut self) -> io::Result<(ChildStdin, ChildStdout)> {
        let (input, output) =
            self.leader.stdin.take().zip(self.leader.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok((ChildStdin::from_std(input)?, ChildStdout::from_std(output)?))
    }

    pub fn exited(&self) -> Option<ExitStatus> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let status = rustix::process::waitid(WaitId::Pid(self.id()), options).ok()??;
        Some(ExitStatus::from_raw(
            status.terminating_signal().unwrap_or_else(|| status.exit_status().unwrap_or(0) << 8),
        ))
    }

    pub async fn exit(&self) -> ExitStatus {
        loop {
            match self.exited() {
                Some(status) => return status,
                None => tokio::time::sleep(Duration::from_millis(2)).await,
            }
        }
    }

    fn leader(&self) -> Option<Process> {
        Process::new(self.id().as_raw_pid()).ok()
    }

    pub fn leader_cpu(&self) -> Duration {
        self.leader().and_then(|leader| leader.stat().ok()).map_or(Duration::ZERO, |stat| cpu(&stat))
    }

    pub fn leader_has_socket(&self) -> bool {
        let mut files = self.leader().and_then(|leader| leader.fd().ok()).into_iter().flatten().flatten();
        files.any(|file| matches!(file.target, FDTarget::Socket(_)))
    }

    pub fn leader_has_mapped(&self, file: &str) -> bool {
        let mut maps = self.leader().and_then(|leader| leader.maps().ok()).into_iter().flatten();
        maps.any(|map| matches!(map.pathname, MMapPath::Path(path) if path.to_string_lossy().contains(file)))
    }

    /// Of the leader and its descendants together.
    pub fn usage(&self) -> Usage {
        let (mut usage, mut pending) = (Usage::default(), Vec::from_iter(self.leader()));
        while let Some(process) = pending.pop() {
            let Ok(stat) = process.stat() else { continue };
            usage.cpu += cpu(&stat);
            usage.memory_bytes += stat.rss * procfs::page_size();
            usage.runnable |= stat.state == 'R';
            let children = process
                .tasks()
                .into_iter()
                .flatten()
                .flatten()
                .flat_map(|task| task.children().unwrap_or_default());
            pending.extend(children.filter_map(|child| Process::new(child.cast_signed()).ok()));
        }
        usage
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // These fail only if there is nothing left to end.
        let _ = rustix::process::kill_process_group(self.id(), Signal::KILL);
        let _ = self.leader.kill();
        let _ = self.leader.wait();
    }
}

#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct CpuSeconds {
    /// Generating, interpreting, judging, reducing and storing.
    pub own: f64,
    /// Those that have ended.
    pub workers: f64,
}

impl CpuSeconds {
    pub(crate) fn so_far() -> Self {
        let of = |stat: Stat| {
            let own = (stat.utime + stat.stime) as f64 / procfs::ticks_per_second() as f64;
            Self { own, workers: cpu(&stat).as_secs_f64() - own }
        };
        Process::myself().and_then(|myself| myself.stat()).map(of).unwrap_or_default()
    }
}

/// Gives standard output to the caller alone. What libraries print goes to standard error instead.
pub(crate) fn take_standard_output() -> io::Result<std::fs::File> {
    let own = io::stdout().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    Ok(own.into())
}

/// Is cancelled by SIGINT or SIGTERM.
pub fn on_interrupt() -> io::Result<CancellationToken> {
    let token = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let (mut signal, token) = (signal(kind)?, token.clone());
        tokio::spawn(async move {
            signal.recv().await;
            token.cancel();
        });
    }
    Ok(token)
}

/// The running program. Its path could be another's after a rebuild or an upgrade.
pub fn own_executable() -> std::path::PathBuf {
    format!("/proc/{}/exe", std::process::id()).into()
}

/// For a bug report.
pub fn host_system() -> String {
    format!("Linux on {}, with Wine for the Windows builds", std::env::consts::ARCH)
}
