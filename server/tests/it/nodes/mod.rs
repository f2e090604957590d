//! Several nodes on one PostgreSQL. `scripts/test postgres` runs these, after running the rest of the suite there.

mod across;
mod connecting;
mod faults;
mod journal;
mod moving;
