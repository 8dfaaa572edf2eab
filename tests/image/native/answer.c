#include <jni.h>

int twice(int value);

JNIEXPORT jint JNICALL Java_Native_answer(JNIEnv *env, jclass class) {
    return twice((*env)->CallStaticIntMethod(env, class, (*env)->GetStaticMethodID(env, class, "half", "()I")));
}
