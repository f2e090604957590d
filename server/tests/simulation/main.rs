//! The real client against the real server, in one thread and on a virtual clock.
//!
//! `rig` is the world that they run in, and `checks` holds the promises. `scenarios` tells one known story in each
//! test, and `seeded` makes stories up.

mod checks;
mod rig;
mod scenarios;
mod seeded;
