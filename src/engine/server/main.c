/*
 * irregpu-engine: the one process of a cluster that holds the CUDA context and the threads. Its
 * supervisor starts it with the descriptors named in protocol.h; each client gets a thread.
 */
#include <dirent.h>
#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/protocol.h"
#include "engine/device/devices.h"
#include "engine/device/gpu.h"
#include "engine/server/connection.h"
#include "engine/server/registry.h"
#include "engine/server/server_settings.h"
#include "engine/threads.h"

#define TRIM_AFTER_IDLE_MS 30000
#define ACCEPT_RETRY_MS 10

/*
 * By default malloc has eight for each core, and each keeps megabytes that no limit counts. With
 * only two, 16 clients' routes lose a fifth of their speed in waiting for one.
 */
#define MALLOC_ARENAS 16

#define EXIT_GPU_BROKEN 3

/* An idle connection holds a thread and a descriptor, which jobs may need. */
#define MAX_KEPT_CONNECTIONS 1024
#define FILES_PER_KEPT_CONNECTION 8

static atomic_uint clients; /* without those whose connections are idle */
static atomic_uint kept_connections;

/* _exit, because the CUDA runtime's exit handlers are not safe while other threads use it. */
static void exit_at_once(int signal_number)
{
    (void)signal_number;
    _exit(EXIT_SUCCESS);
}

/* The postmaster signals the supervisor's whole process group, which includes us. */
static void set_up_signals(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTERM, exit_at_once);
    signal(SIGQUIT, exit_at_once);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* The server's own descriptors are not closed on exec. Only glibc 2.34 and later have closefrom. */
static void close_inherited_files(void)
{
    DIR *open_files = opendir("/proc/self/fd");
    if (!open_files)
        return;
    for (const struct dirent *entry; (entry = readdir(open_files));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > ENGINE_LOCK_FD && fd != dirfd(open_files))
            close(fd);
    }
    closedir(open_files);
}

static void raise_open_file_limit(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static bool executable_was_replaced(void)
{
    struct stat running;
    return stat("/proc/self/exe", &running) == 0 && running.st_nlink == 0;
}

static void exit_if_gpu_is_broken(void)
{
    if (gpu_is_broken())
        _exit(EXIT_GPU_BROKEN);
}

static void end_request(void)
{
    if (--clients == 0)
        exit_if_gpu_is_broken();
}

static bool can_keep_another(void)
{
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    return kept_connections <
           LESSER(MAX_KEPT_CONNECTIONS, files.rlim_cur / FILES_PER_KEPT_CONNECTION);
}

/* The engine may exit while the connection is idle. Its backend then starts the next one. */
static void serve_kept(int socket, Message *request)
{
    kept_connections++;
    for (bool is_kept = true; is_kept && connection_await(socket, request); end_request()) {
        clients++;
        exit_if_gpu_is_broken();
        is_kept = connection_serve(socket, request, true);
    }
    kept_connections--;
}

static void *serve(void *socket_number)
{
    int socket = (int)(intptr_t)socket_number;
    Message request;
    bool is_kept = connection_await(socket, &request) &&
                   connection_serve(socket, &request, can_keep_another());
    end_request();
    if (is_kept)
        serve_kept(socket, &request);
    close(socket);
    return NULL;
}

static void accept_client(void)
{
    /* With no descriptor left, giving up this one lets the client be told so. */
    static int spare = -1;
    spare = spare < 0 ? dup(ENGINE_LISTENER_FD) : spare;
    int socket = accept4(ENGINE_LISTENER_FD, NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0 && errno == EMFILE && spare >= 0) {
        close(spare);
        socket = accept4(ENGINE_LISTENER_FD, NULL, NULL, SOCK_CLOEXEC);
        Error error = error_make(SQLSTATE_INSUFFICIENT_RESOURCES,
                                 "the irregpu engine has too many open files");
        error_hint(&error, "Close some cursors, or raise the server's hard limit on open files.");
        if (socket >= 0) {
            connection_refuse(socket, &error);
            close(socket);
        }
        spare = dup(ENGINE_LISTENER_FD);
        return;
    }
    if (socket < 0) {
        poll(NULL, 0, ACCEPT_RETRY_MS);
        return;
    }
    pthread_t thread;
    clients++;
    int cause = pthread_create(&thread, NULL, serve, (void *)(intptr_t)socket);
    if (cause == 0) {
        pthread_detach(thread);
    } else {
        clients--;
        Error error = threads_refusal(cause);
        connection_refuse(socket, &error);
        close(socket);
    }
}

/* Returns the time until it is next due. A look at the status views does not put it off. */
static int trim_when_idle(void)
{
    static double trimmed;
    double wait_ms = GREATER(trimmed, registry_last_opened()) + TRIM_AFTER_IDLE_MS - clock_ms();
    if (wait_ms > 0)
        return (int)wait_ms + 1;
    devices_trim();
    trimmed = clock_ms();
    return TRIM_AFTER_IDLE_MS;
}

/* False once the lifeline has closed. */
static bool read_settings(void)
{
    Settings settings;
    bool whole = read(ENGINE_LIFELINE_FD, &settings, sizeof settings) == sizeof settings;
    if (whole)
        server_settings_take(&settings);
    return whole;
}

static bool was_started_by_supervisor(void)
{
    int listening = 0;
    socklen_t size = sizeof listening;
    return getsockopt(ENGINE_LISTENER_FD, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) == 0 &&
           listening;
}

int main(void)
{
    if (!was_started_by_supervisor()) {
        fputs("irregpu-engine is started by PostgreSQL when a query needs it\n", stderr);
        return EXIT_FAILURE;
    }
    if (!registry_start()) {
        perror("irregpu-engine: getrandom");
        return EXIT_FAILURE;
    }
    set_up_signals();
    mallopt(M_ARENA_MAX, MALLOC_ARENAS);
    close_inherited_files();
    raise_open_file_limit();

    /* The lifeline closes with the supervisor, even one that died before the prctl above. */
    struct pollfd watched[] = {{ENGINE_LIFELINE_FD, POLLIN, 0}, {ENGINE_LISTENER_FD, POLLIN, 0}};
    for (;;) {
        int ready = poll(watched, COUNT_OF(watched), trim_when_idle());
        /* Clients that find us gone start the next engine. */
        exit_if_gpu_is_broken();
        if ((watched[0].revents && !read_settings()) || (clients == 0 && executable_was_replaced()))
            _exit(EXIT_SUCCESS);

        /* The first settings are there from the start, and so precede any client. */
        if (ready > 0 && !watched[0].revents)
            accept_client();
    }
}
