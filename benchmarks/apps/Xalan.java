import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.zip.CRC32;
import javax.xml.transform.*;
import javax.xml.transform.stream.*;

/** Renders an order book with Xalan's XSLT interpreter and with the JDK's XSLT-to-bytecode compiler. */
public final class Xalan implements Callable<String> {
    static final int CUSTOMERS = 450, ORDERS = 6000;

    private final byte[] orders = orders();
    private final Templates interpreted = load(new org.apache.xalan.processor.TransformerFactoryImpl());
    private final Templates compiled = load(TransformerFactory.newDefaultInstance());

    public Xalan() throws TransformerException {}

    @Override
    public String call() throws TransformerException {
        return "interpreted " + render(interpreted, orders) + "\ncompiled " + render(compiled, orders);
    }

    static Templates load(TransformerFactory factory) throws TransformerException {
        return factory.newTemplates(new StreamSource(Xalan.class.getResourceAsStream("report.xsl")));
    }

    static byte[] orders() {
        Random random = new Random(5);
        String[] goods = {"bolt &amp; nut", "caf\u00e9 table", "hinge", "oak  plank", "lamp", "rope", "\u0161aft"};
        StringBuilder xml = new StringBuilder("<book>\n");
        for (int i = 0; i < CUSTOMERS; i++) {
            xml.append("<customer id='c" + i + "'><name>name " + random.nextInt(9999) + "</name></customer>\n");
        }
        for (int i = 0; i < ORDERS; i++) {
            xml.append("<order id='" + i + "' customer='c" + random.nextInt(CUSTOMERS) + "' date='2024-"
                    + (10 + random.nextInt(3)) + "-" + (10 + random.nextInt(20)) + "'>");
            for (int lines = 1 + random.nextInt(5); lines > 0; lines--) {
                xml.append("<line count='" + (1 + random.nextInt(9)) + "' cents='" + random.nextInt(20000) + "'> "
                        + goods[random.nextInt(goods.length)] + " </line>");
            }
            xml.append("</order>\n");
        }
        return xml.append("</book>").toString().getBytes(StandardCharsets.UTF_8);
    }

    static String render(Templates templates, byte[] xml) throws TransformerException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        templates.newTransformer().transform(new StreamSource(new ByteArrayInputStream(xml)), new StreamResult(out));
        CRC32 crc = new CRC32();
        crc.update(out.toByteArray());
        return "bytes " + out.size() + " crc " + Long.toHexString(crc.getValue());
    }
}
