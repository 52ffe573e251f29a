/*
 * The supervisor: a background worker whose child process is the engine.
 *
 * When a child of the postmaster crashes, the whole cluster restarts. So the engine, which runs the
 * GPU's driver, is a child of this worker, and the worker does nothing that could crash. It takes a
 * file lock, so that a cluster has only one engine, opens the socket, and spawns the engine with
 * both. It then waits for the engine to exit, and kills it if it has to exit first. A pipe, the
 * lifeline, carries the settings to the engine after each reload, and tells the engine by closing
 * that the supervisor has died.
 *
 * The first call launches the worker. It exits when the engine does, and the next call starts both
 * again. If the library is preloaded, the worker starts with the server instead, and keeps its
 * slot. It then holds the socket open while there is no engine, and starts one when a client
 * connects.
 */
#include "postgres.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/wire.h"
#include "miscadmin.h"
#include "pg/connection/settings.h"
#include "pg/connection/supervisor.h"
#include "pgstat.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/guc.h"

#define LOCK_RETRY_MS 10
#define RESTART_SECONDS 1

bool supervisor_is_reserved;
static volatile pid_t engine_pid;

static char *engine_path(void)
{
    Dl_info library;
    if (!dladdr((const void *)&engine_pid, &library))
        elog(ERROR, "could not find the file that irregpu was loaded from");
    char directory[MAXPGPATH];
    strlcpy(directory, library.dli_fname, sizeof directory);
    get_parent_directory(directory);
    return psprintf("%s/irregpu-engine", directory);
}

static const BackgroundWorker supervisor = {
    .bgw_name = "irregpu supervisor",
    .bgw_type = "irregpu supervisor",
    .bgw_library_name = LIBRARY_NAME,
    .bgw_function_name = "irregpu_supervisor_main",
    .bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
    .bgw_start_time = BgWorkerStart_ConsistentState,
    .bgw_restart_time = BGW_NEVER_RESTART,
};

void supervisor_reserve(void)
{
    BackgroundWorker worker = supervisor;
    worker.bgw_restart_time = RESTART_SECONDS;
    RegisterBackgroundWorker(&worker);
    supervisor_is_reserved = true;
}

void supervisor_check_installation(void)
{
    char *path = engine_path();
    if (access(path, X_OK) != 0)
        ereport(ERROR, errcode_for_file_access(), errmsg("could not run \"%s\": %m", path),
                errhint("Install irregpu again with \"make install\"."));
    if (!IsUnderPostmaster)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("irregpu cannot run in single-user mode"));
}

BackgroundWorkerHandle *supervisor_launch(void)
{
    BackgroundWorker worker = supervisor;
    worker.bgw_notify_pid = MyProcPid;
    BackgroundWorkerHandle *handle;
    return RegisterDynamicBackgroundWorker(&worker, &handle) ? handle : NULL;
}

/* Safe in a signal handler. It waits, so that a postmaster that is PID 1 never adopts the engine.
 */
static void kill_engine(void)
{
    pid_t pid = engine_pid;
    if (pid > 0 && kill(pid, SIGKILL) == 0)
        while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
            continue;
    engine_pid = 0;
}

static void clean_up(int code, Datum argument)
{
    (void)code, (void)argument;
    unlink(ENGINE_SOCKET_PATH);
    kill_engine();
}

static void on_immediate_shutdown(SIGNAL_ARGS)
{
    kill_engine();
    SignalHandlerForCrashExit(postgres_signal_arg);
}

static void on_child_exit(SIGNAL_ARGS)
{
    (void)postgres_signal_arg;
    int saved_errno = errno;
    SetLatch(MyLatch);
    errno = saved_errno;
}

static bool keeps_its_slot(void)
{
    return MyBgworkerEntry->bgw_restart_time != BGW_NEVER_RESTART;
}

/* Returns whether the listener, if there is one, has a client waiting. */
static bool sleep_until_signal(int listener, long timeout_ms)
{
    int events = WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | (timeout_ms < 0 ? 0 : WL_TIMEOUT) |
                 (listener == NO_FD ? 0 : WL_SOCKET_READABLE);
    events = WaitLatchOrSocket(MyLatch, events, listener, timeout_ms, PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
    /* The postmaster frees the slot of a worker that exits with 0, and restarts any other. */
    if (ShutdownRequestPending)
        proc_exit(keeps_its_slot());
    return events & WL_SOCKET_READABLE;
}

/* Returns whether a reload was due. */
static bool reload_settings(void)
{
    if (!ConfigReloadPending)
        return false;
    ConfigReloadPending = false;
    ProcessConfigFile(PGC_SIGHUP);
    return true;
}

/* Moves a descriptor clear of the numbers that the engine's descriptors get. */
static int move_descriptor(int fd, const char *what)
{
    int moved = fd < 0 ? fd : fcntl(fd, F_DUPFD_CLOEXEC, ENGINE_LOCK_FD + 1);
    if (moved < 0)
        ereport(ERROR, errcode_for_file_access(), errmsg("could not open %s: %m", what));
    close(fd);
    return moved;
}

static bool engine_is_listening(void)
{
    int probe = wire_connect();
    return probe != NO_FD && close(probe) == 0;
}

/* The engine inherits the lock, so it is free only once the last engine has truly gone. */
static int take_lock(void)
{
    int lock = move_descriptor(open(ENGINE_LOCK_PATH, O_RDWR | O_CREAT, S_IRUSR | S_IWUSR),
                               ENGINE_LOCK_PATH);
    while (flock(lock, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK && errno != EINTR)
            ereport(ERROR, errcode_for_file_access(),
                    errmsg("could not lock \"%s\": %m", ENGINE_LOCK_PATH));
        if (!keeps_its_slot() && engine_is_listening())
            proc_exit(0);
        sleep_until_signal(NO_FD, LOCK_RETRY_MS);
    }
    return lock;
}

static int listen_for_clients(void)
{
    struct sockaddr_un address = {AF_UNIX, ENGINE_SOCKET_PATH};
    int listener = move_descriptor(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0), "a socket");
    unlink(ENGINE_SOCKET_PATH);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        chmod(ENGINE_SOCKET_PATH, S_IRUSR | S_IWUSR) != 0 || listen(listener, SOMAXCONN) != 0)
        ereport(ERROR, errcode_for_socket_access(),
                errmsg("could not listen on \"%s\": %m", ENGINE_SOCKET_PATH));
    return listener;
}

/* It never waits. An engine that has left hundreds of these unread is stuck anyway. */
static void send_settings(int lifeline)
{
    Settings settings = settings_for_engine();
    if (write(lifeline, &settings, sizeof settings) < 0 && errno != EPIPE)
        ereport(LOG, errmsg("could not send settings to the irregpu engine: %m"));
}

/* Closes the listener, and returns this end of the lifeline. */
static int spawn_engine(int lock, int listener)
{
    int lifeline[2] = {-1, -1};
    int lifeline_end =
        move_descriptor(pipe2(lifeline, O_CLOEXEC | O_NONBLOCK) == 0 ? lifeline[0] : -1, "a pipe");
    send_settings(lifeline[1]);
    char *arguments[] = {engine_path(), NULL};

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, lifeline_end, ENGINE_LIFELINE_FD);
    posix_spawn_file_actions_adddup2(&actions, listener, ENGINE_LISTENER_FD);
    posix_spawn_file_actions_adddup2(&actions, lock, ENGINE_LOCK_FD);
    pid_t pid;
    errno = posix_spawn(&pid, arguments[0], &actions, NULL, arguments, environ);
    if (errno != 0)
        ereport(ERROR, errcode_for_file_access(), errmsg("could not run \"%s\": %m", arguments[0]));
    engine_pid = pid;
    posix_spawn_file_actions_destroy(&actions);
    close(lifeline_end);
    close(listener);
    pfree(arguments[0]);
    return lifeline[1];
}

static void run_engine(int lock)
{
    int listener = listen_for_clients();
    while (keeps_its_slot() && !sleep_until_signal(listener, -1))
        reload_settings();
    int lifeline = spawn_engine(lock, listener);

    int status = 0;
    while (waitpid(engine_pid, &status, WNOHANG) == 0)
        if (reload_settings())
            send_settings(lifeline);
        else
            sleep_until_signal(NO_FD, -1);
    pid_t pid = engine_pid;
    engine_pid = 0;
    close(lifeline);
    if (status != 0)
        ereport(LOG, errmsg("irregpu engine (PID %d) ended: %s", pid, wait_result_to_str(status)));
}

void irregpu_supervisor_main(Datum argument)
{
    (void)argument;
    pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
    pqsignal(SIGHUP, SignalHandlerForConfigReload);
    pqsignal(SIGQUIT, on_immediate_shutdown);
    pqsignal(SIGCHLD, on_child_exit);
    pqsignal(SIGINT, SIG_IGN);
    BackgroundWorkerUnblockSignals();
    /* No database: this only lists the worker in pg_stat_activity, where it can be terminated. */
    BackgroundWorkerInitializeConnection(NULL, NULL, 0);

    int lock = take_lock();
    before_shmem_exit(clean_up, 0);
    do
        run_engine(lock);
    while (keeps_its_slot());
    proc_exit(0);
}
