//! The two collections. Both stop the world.

mod bitmap;
mod full;
mod references;
mod window;
mod young;

pub(crate) use self::bitmap::LiveMap;
pub(crate) use self::full::collect_fully;
pub(crate) use self::young::{Survival, Tenuring, collect_young};
