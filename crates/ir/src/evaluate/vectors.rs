//! Vectors in a run. The value of one is an index into the run's list of them.

use super::{Run, truncate};
use crate::{Graph, Lane, Node, Op, Place, Vector, VectorAccess, vector};

impl Run<'_, '_> {
    pub(super) fn new_vector(&mut self, lanes: Vec<i64>) -> i64 {
        self.vectors.push(lanes);
        self.vectors.len() as i64 - 1
    }

    pub(super) fn compute_vector(&mut self, node: Node, op: Vector, inputs: &[i64]) -> Result<i64, String> {
        let graph = self.graph;
        let lanes: Vec<_> = (graph.inputs(node).iter().zip(inputs))
            .map(|(&input, value)| match graph.ty(input).species() {
                Some(_) => &self.vectors[*value as usize],
                None => std::slice::from_ref(value),
            })
            .collect();
        let (from, to) = (graph.ty(graph.input(node, 0)), graph.ty(node));
        let result = vector::fold(op, from, to, &lanes).ok_or(format!("{op:?} fails"))?;
        Ok(if to.species().is_some() { self.new_vector(result) } else { result[0] })
    }

    /// Loads or stores, byte by byte.
    pub(super) fn access_vector(&mut self, node: Node, access: VectorAccess, inputs: &[i64]) -> Result<i64, String> {
        let (species, parts) = (accessed(self.graph, node, access), access.split(inputs));
        let (kind, start) = match (access.first.place, parts.address[1]) {
            (Place::Element, index) => (access.first.kind, index << access.first.kind.size_log2()),
            (Place::InArray(kind), offset) => (kind, offset - i64::from(kind.array_base())),
            _ => return Err("raw memory is not modelled".into()),
        };
        let element = Lane::of(kind).ok_or("a vector holds no pointers")?;
        let [stored, indices, mask] =
            [parts.value, parts.indices, parts.mask].map(|part| part.map(|vector| &self.vectors[vector as usize]));
        let array = &mut self.heap.object(parts.address[0])?.elements;
        let (mut bytes, size) = (element.encode(array), species.lane.size() as usize);
        let mut loaded = vec![0; species.count() as usize];
        for lane in (0..loaded.len()).filter(|&lane| mask.is_none_or(|mask| mask[lane] != 0)) {
            let offset = start + indices.map_or(lane as i64, |indices| indices[lane]) * size as i64;
            let place = usize::try_from(offset).ok().and_then(|offset| bytes.get_mut(offset..offset + size));
            let place = place.ok_or("an access out of bounds")?;
            match stored {
                Some(stored) => place.copy_from_slice(&species.lane.encode(&[stored[lane]])),
                None => loaded[lane] = species.lane.decode(place)[0],
            }
        }
        if stored.is_some() {
            *array = element.decode(&bytes).into_iter().map(|value| truncate(kind, value)).collect();
        }
        Ok(self.new_vector(loaded))
    }
}

fn accessed(graph: &Graph, node: Node, access: VectorAccess) -> crate::Species {
    let is_store = matches!(graph.op(node), Op::VectorStore(_));
    graph.species(if is_store { graph.input(node, access.first.place.arity()) } else { node })
}
