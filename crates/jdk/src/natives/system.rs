//! `System`.

use super::Natives;

pub(super) const NATIVES: &[Natives] = &[natives!("java/lang/System" {})];
