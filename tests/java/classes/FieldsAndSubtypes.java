// Seeded field layouts keep every value across a collection, and subtype checks agree with the rules for arrays.
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.reflect.Field;
import java.util.*;

public class FieldsAndSubtypes extends ClassLoader {
    static final List<ClassDesc> TYPES = List.of(CD_byte, CD_short, CD_int, CD_long, CD_String, CD_String);

    Class<?> define(String name, Class<?> parent, Random random) {
        ClassDesc sup = parent.describeConstable().orElseThrow();
        byte[] bytes = ClassFile.of().build(ClassDesc.of(name), c -> {
            c.withFlags(ACC_PUBLIC).withSuperclass(sup);
            c.withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC, m -> m.aload(0).invokespecial(sup, INIT_NAME, MTD_void).return_());
            for (int i = random.nextInt(24); i > 0; i--) {
                c.withField("f" + i, TYPES.get(random.nextInt(TYPES.size())), ACC_PUBLIC | (random.nextInt(4) == 0 ? ACC_STATIC : 0));
            }
        });
        return defineClass(name, bytes, 0, bytes.length);
    }

    static Object value(Class<?> type, long bits) {
        if (type == byte.class) return (byte) bits;
        if (type == short.class) return (short) bits;
        if (type == int.class) return (int) bits;
        return type == long.class ? (Object) bits : Long.toString(bits);
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        FieldsAndSubtypes loader = new FieldsAndSubtypes();
        List<Class<?>> chain = new ArrayList<>(List.of(Object.class));
        for (int i = 0; i < 11; i++) chain.add(loader.define("C" + i, chain.getLast(), random));
        Object object = chain.getLast().getConstructor().newInstance();
        Field[] fields = object.getClass().getFields();
        for (Field field : fields) field.set(object, value(field.getType(), random.nextLong()));
        System.gc();
        for (Field field : fields) System.out.println(field + " = " + field.get(object));

        List<Class<?>> types = new ArrayList<>(chain);
        types.addAll(List.of(int.class, long.class, Cloneable.class, java.io.Serializable.class, Iterable.class, List.class, ArrayList.class, Map.Entry.class));
        for (int i = 0, count = types.size(); i < 2 * count; i++) types.add(types.get(i).arrayType());
        Class<?> deep = Object.class;
        for (int i = 0; i < 12; i++) if (!types.contains(deep = deep.arrayType())) types.add(deep);
        for (Class<?> type : types) {
            StringBuilder row = new StringBuilder();
            for (Class<?> other : types) row.append(other.isAssignableFrom(type) ? '1' : '.');
            System.out.println(row + " " + type.getName() + " " + type.getModifiers() + " " + type.getSuperclass() + " " + type.getModule().getName());
        }
    }
}
