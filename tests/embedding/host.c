// Embeds a JVM. With an argument, the guest ends the process with that status.
#include <jni.h>
#include <pthread.h>
#include <stdio.h>

static JavaVM *vm;
static pthread_key_t key;

static void work(JNIEnv *env) {
    jclass guest = (*env)->FindClass(env, "Guest");
    jmethodID method = (*env)->GetStaticMethodID(env, guest, "work", "(I)Ljava/lang/String;");
    puts((*env)->GetStringUTFChars(env, (*env)->CallStaticObjectMethod(env, guest, method, 30000), NULL));
}

// Libraries detach their threads this way, after the thread's other destructors have run.
static void leave(void *env) {
    work(env);
    (*vm)->DetachCurrentThread(vm);
}

static void *visit(void *name) {
    JNIEnv *env;
    JavaVMAttachArgs arguments = {JNI_VERSION_21, name, NULL};
    printf("before attaching %d\n", (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_21));
    (*vm)->AttachCurrentThread(vm, (void **) &env, &arguments);
    pthread_setspecific(key, env);
    work(env);
    return NULL;
}

static void on_exit_of_vm(jint status) { printf("exit hook %d\n", status); }

int main(int count, char **words) {
    JavaVMOption options[] = {{"-Djava.class.path=."}, {"-Xbatch"}, {"-Xunknown"}, {"exit", on_exit_of_vm}};
    JavaVMInitArgs arguments = {JNI_VERSION_21, 4, options, JNI_TRUE};
    JavaVM *other;
    JNIEnv *env, *unused;
    pthread_t thread;
    jsize vms;

    setvbuf(stdout, NULL, _IOLBF, 0);
    if (JNI_CreateJavaVM(&vm, (void **) &env, &arguments) != JNI_OK) return 99;
    JNI_GetCreatedJavaVMs(&other, 1, &vms);
    printf("%d VM, the same %d\n", vms, other == vm);
    printf("a second %d\n", JNI_CreateJavaVM(&other, (void **) &unused, &arguments));

    pthread_key_create(&key, leave);
    pthread_create(&thread, NULL, visit, "visitor");
    pthread_join(thread, NULL);

    jclass guest = (*env)->FindClass(env, "Guest"), string = (*env)->FindClass(env, "java/lang/String");
    jobject strings = count > 1 ? (*env)->NewObjectArray(env, 1, string, (*env)->NewStringUTF(env, words[1])) : NULL;
    (*env)->CallStaticVoidMethod(env, guest, (*env)->GetStaticMethodID(env, guest, "main", "([Ljava/lang/String;)V"), strings);
    printf("destroyed %d\n", (*vm)->DestroyJavaVM(vm));
    return 0;
}
