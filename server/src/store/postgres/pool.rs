//! Connections for work that needs no turn, each on a thread of its own and opened when first needed.

use std::{
    io, mem,
    sync::{Arc, mpsc},
};

use parking_lot::Mutex;

use super::{DatabaseUrl, link::Link};
use crate::store::{Fault, writer::spawn};

/// It runs inside a transaction, which is rolled back unless the work commits it.
pub type Work = Box<dyn FnOnce(&Link) + Send>;

#[derive(Clone)]
pub struct Pool(mpsc::Sender<Work>);

impl Pool {
    pub fn start(url: &DatabaseUrl, size: usize, begin: &'static str) -> io::Result<Self> {
        let (sender, waiting) = mpsc::channel::<Work>();
        let waiting = Arc::new(Mutex::new(waiting));
        for _ in 0..size {
            let (url, waiting) = (url.clone(), waiting.clone());
            spawn("pool", move || serve(&url, begin, &waiting))?;
        }
        Ok(Self(sender))
    }

    /// Work is dropped if there is no connection for it.
    pub fn submit(&self, work: Work) {
        let _ = self.0.send(work);
    }
}

fn serve(url: &DatabaseUrl, begin: &str, waiting: &Mutex<mpsc::Receiver<Work>>) {
    let (next, mut kept, mut has_complained) = (|| waiting.lock().recv(), None, false);
    while let Ok(work) = next() {
        match begin_on(kept.take(), url, begin) {
            Ok(link) => {
                work(&link);
                (kept, has_complained) = (link.roll_back().is_ok().then_some(link), false);
            }
            Err(fault) => {
                if !mem::replace(&mut has_complained, true) {
                    log::error!("cannot connect to the database: {fault}");
                }
                // The rest would each wait as long to find out the same.
                waiting.try_lock().inspect(|rest| rest.try_iter().for_each(drop));
            }
        }
    }
}

/// The connection that was kept may have died while it was idle.
fn begin_on(kept: Option<Link>, url: &DatabaseUrl, begin: &str) -> Result<Link, Fault> {
    let begin = |link: Link| link.script(begin).map(|()| link);
    kept.and_then(|link| begin(link).ok()).map_or_else(|| begin(Link::open(url)?), Ok)
}
