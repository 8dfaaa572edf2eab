import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.zip.*;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.*;
import org.apache.lucene.store.*;

/** Indexes JDK sources into a memory-mapped Lucene index, merges its segments and searches it. */
public final class Lucene implements Callable<String> {
    static final String SOURCES = "java\\.base/java/util/concurrent/.*\\.java";
    static final int LINES_PER_DOCUMENT = 40, SEARCH_PASSES = 3;
    static final List<String> WORDS = List.of("thread", "queue", "lock", "element", "task", "node", "value",
            "interrupt", "compare", "result", "future", "atomic", "wait", "method", "null", "action");
    static final List<String> QUERIES = List.of("%s %s", "+%s -%s", "\"%s %s\"~6", "%s~1 AND %s", "%.3s* AND %s");

    private final SortedMap<String, String> texts = read();

    public Lucene() throws Exception {}

    @Override
    public String call() throws Exception {
        try (Directory directory = new MMapDirectory(Path.of("index"))) {
            index(directory, texts);
            return search(directory);
        }
    }

    static SortedMap<String, String> read() throws Exception {
        SortedMap<String, String> texts = new TreeMap<>();
        try (ZipFile zip = new ZipFile(System.getProperty("java.home") + "/lib/src.zip")) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                if (!entry.getName().matches(SOURCES)) continue;
                String text = new String(zip.getInputStream(entry).readAllBytes(), StandardCharsets.UTF_8);
                List<String> lines = text.lines().toList();
                for (int i = 0; i < lines.size(); i += LINES_PER_DOCUMENT) {
                    List<String> part = lines.subList(i, Math.min(lines.size(), i + LINES_PER_DOCUMENT));
                    texts.put(entry.getName() + ":" + i, String.join("\n", part));
                }
            }
        }
        return texts;
    }

    static void index(Directory directory, SortedMap<String, String> texts) throws Exception {
        // Segments are cut by document count, as memory estimates depend on the VM's object layout.
        IndexWriterConfig config = new IndexWriterConfig(new EnglishAnalyzer());
        config.setOpenMode(IndexWriterConfig.OpenMode.CREATE).setCommitOnClose(false);
        config.setMaxBufferedDocs(500).setRAMBufferSizeMB(IndexWriterConfig.DISABLE_AUTO_FLUSH);
        config.setMergePolicy(new LogDocMergePolicy()).setMergeScheduler(new SerialMergeScheduler());
        try (IndexWriter writer = new IndexWriter(directory, config)) {
            for (var text : texts.entrySet()) {
                writer.addDocument(List.of(new StringField("name", text.getKey(), Field.Store.YES),
                        new TextField("body", text.getValue(), Field.Store.NO)));
            }
            writer.forceMerge(1);
            writer.commit();
        }
    }

    static String search(Directory directory) throws Exception {
        try (DirectoryReader reader = DirectoryReader.open(directory)) {
            IndexSearcher searcher = new IndexSearcher(reader);
            QueryParser parser = new QueryParser("body", new EnglishAnalyzer());
            StoredFields stored = searcher.storedFields();
            long matches = 0, ranking = 0;
            for (int distance = 1; distance <= SEARCH_PASSES; distance++) {
                for (int i = 0; i < WORDS.size(); i++) {
                    for (String form : QUERIES) {
                        Query query = parser.parse(form.formatted(WORDS.get(i), WORDS.get((i + distance) % WORDS.size())));
                        matches += searcher.count(query);
                        for (ScoreDoc hit : searcher.search(query, 5).scoreDocs) {
                            ranking = ranking * 1000003 + stored.document(hit.doc).get("name").hashCode();
                        }
                    }
                }
            }
            return "documents " + reader.numDocs() + " tokens " + reader.getSumTotalTermFreq("body")
                    + "\nmatches " + matches + " ranking " + Long.toHexString(ranking);
        }
    }
}
