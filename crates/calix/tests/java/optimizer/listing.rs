//! Reads what `-XX:CompileCommand=print` shows.

use std::collections::BTreeSet;

/// The text about each compilation of the methods whose names start with `prefix`, oldest first, with the name.
pub fn compilations<'a>(output: &'a str, prefix: &str) -> Vec<(&'a str, &'a str)> {
    let named = output.split("Compilation of ").skip(1).filter_map(|text| {
        let name = text.split_once('(')?.0.rsplit(['.', ':']).next()?;
        name.starts_with(prefix).then_some((name, text))
    });
    named.collect()
}

/// The final graph of a compilation.
pub struct Graph<'a>(Vec<Block<'a>>);

struct Block<'a> {
    name: &'a str,
    nodes: Vec<&'a str>,
}

impl<'a> Graph<'a> {
    pub fn read(compilation: &'a str) -> Self {
        let mut blocks: Vec<Block> = Vec::new();
        for line in
            compilation.lines().skip_while(|line| !line.starts_with("b0")).take_while(|line| !line.starts_with(';'))
        {
            let code = line.split(';').next().unwrap_or_default();
            match blocks.last_mut() {
                Some(block) if !code.starts_with('b') => block.nodes.push(code),
                _ => blocks.push(Block { name: code.split([' ', ':']).next().unwrap_or_default(), nodes: Vec::new() }),
            }
        }
        Self(blocks)
    }

    /// How many nodes contain a text. After it may come ` in loops`.
    pub fn count(&self, pattern: &str) -> usize {
        let in_loops = pattern.strip_suffix(" in loops");
        let blocks = self.0.iter().filter(|block| in_loops.is_none() || self.is_in_cycle(block));
        blocks.flat_map(|block| &block.nodes).filter(|node| node.contains(in_loops.unwrap_or(pattern))).count()
    }

    fn is_in_cycle(&self, start: &Block) -> bool {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(block) = pending.pop() {
            let targets =
                block.nodes.iter().filter_map(|node| node.split_once("-> ")).flat_map(|it| it.1.split([' ', ',']));
            for name in targets.filter(|&name| reached.insert(name)) {
                pending.extend(self.0.iter().find(|block| block.name == name));
            }
        }
        reached.contains(start.name)
    }
}
