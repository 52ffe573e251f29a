/*
 * Calls METIS in a process of its own.
 *
 * METIS was not written for a server. It shares one random generator among all threads, replaces
 * the handlers of signals while it runs, and cannot be cancelled. In a process of its own, none of
 * that matters: calls run side by side and give the same answer each time, and one is cancelled by
 * ending its process.
 *
 * That process is this same program, started under another name, which a constructor notices before
 * main begins. Its standard input is a file in memory: a request, the graph, and room for the
 * answer.
 */
#include "graph/hierarchy/metis_process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/pacing.h"

#define PROCESS_NAME "irregpu-metis"
#define WAIT_MS 2

/* A little more than METIS takes on roads, with the file. It counts as the job's. */
#define BYTES_PER_VERTEX 100
#define BYTES_PER_NEIGHBOUR 24

/*
 * Roads have natural cuts, such as rivers, which are seldom in the middle. These two find more of
 * them than the defaults, so that a query reads a quarter fewer edges, in 1.4 times the time.
 */
#define SEPARATORS_TRIED 2
#define IMBALANCE_PER_MILLE 400

typedef struct Request {
    MetisQuestion question;
    pid_t engine;
    atomic_bool is_paced; /* the engine keeps it up to date */
    idx_t vertex_count;
    idx_t numbers[]; /* the answers, first_neighbour, and the neighbours */
} Request;

static bool answer(Request *request)
{
    idx_t count = request->vertex_count;
    idx_t *answers = request->numbers;
    idx_t *first_neighbour = answers + count;
    idx_t *neighbours = first_neighbour + count + 1;
    idx_t options[METIS_NOPTIONS];
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_NSEPS] = SEPARATORS_TRIED;
    options[METIS_OPTION_UFACTOR] = IMBALANCE_PER_MILLE;
    if (request->question == METIS_SIDES)
        return METIS_ComputeVertexSeparator(&count, first_neighbour, neighbours, NULL, options,
                                            &(idx_t){0}, answers) == METIS_OK;
    idx_t *by_rank = malloc(count * sizeof *by_rank);
    bool done = by_rank && METIS_NodeND(&count, first_neighbour, neighbours, NULL, options, by_rank,
                                        answers) == METIS_OK;
    free(by_rank);
    return done;
}

/* An orphan may pass to the postmaster, which restarts the cluster if a child dies of a signal. */
static void exit_quietly(int signal_number)
{
    (void)signal_number;
    _exit(EXIT_FAILURE);
}

static const Request *paced_request;

static void pace_on_signal(int signal_number)
{
    (void)signal_number;
    int saved_errno = errno;
    if (paced_request->is_paced)
        pace();
    errno = saved_errno;
}

/* METIS has no hook, so a timer interrupts it. */
static void pace_by_timer(const Request *request)
{
    paced_request = request;
    struct timeval period = {.tv_usec = PACE_MS * 1000L};
    pacing_start();
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = pace_on_signal, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
}

__attribute__((constructor)) static void answer_if_asked(void)
{
    if (strcmp(program_invocation_name, PROCESS_NAME) != 0)
        return;
    signal(SIGUSR1, exit_quietly);
    prctl(PR_SET_PDEATHSIG, SIGUSR1);
    prctl(PR_SET_NAME, PROCESS_NAME);
    size_t bytes = lseek(STDIN_FILENO, 0, SEEK_END);
    Request *request = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, STDIN_FILENO, 0);
    if (request == MAP_FAILED)
        _exit(EXIT_FAILURE);
    pace_by_timer(request);
    bool done = request->engine == getppid() && answer(request);
    signal(SIGPROF, SIG_IGN); /* its handler reads the request */
    munmap(request, bytes);
    _exit(done ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* In a group of its own, since the postmaster signals the engine's. Returns an errno. */
static int spawn(int file, pid_t *child)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    int cause = posix_spawn_file_actions_adddup2(&files, file, STDIN_FILENO);
    for (int own = ENGINE_LISTENER_FD; own <= ENGINE_LOCK_FD && cause == 0; own++)
        cause = posix_spawn_file_actions_addclose(&files, own);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    if (cause == 0)
        cause = posix_spawn(child, "/proc/self/exe", &files, &attributes,
                            (char *[]){PROCESS_NAME, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return cause;
}

static bool refuse(Monitor *monitor, const char *cause)
{
    return monitor_refuse(
        monitor, SQLSTATE_INSUFFICIENT_RESOURCES,
        "Check the server's free memory and its limit on processes, or leave out the option \"method\".",
        "could not order the graph's vertices: %s", cause);
}

static bool run_process(Monitor *monitor, int file, Request *request)
{
    pid_t child;
    int status = spawn(file, &child);
    if (status != 0)
        return refuse(monitor, strerror(status));
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (!monitor_running(monitor))
            kill(child, SIGKILL);
        request->is_paced = pacing_is_on();
        poll(NULL, 0, WAIT_MS);
    }
    return status == 0 || refuse(monitor, "METIS failed");
}

bool metis_ask(Workspace *host, MetisQuestion question, const SimpleGraph *graph, idx_t *answers)
{
    Monitor *monitor = workspace_monitor(host);
    size_t vertices = graph->vertex_count;
    size_t neighbours = graph->first_neighbour[vertices];
    /* These pages are never touched. They stand for the other process's. */
    void *reserved =
        workspace_allocate(host, vertices * BYTES_PER_VERTEX + neighbours * BYTES_PER_NEIGHBOUR);
    if (!reserved)
        return false;
    size_t bytes = sizeof(Request) + (2 * vertices + 1 + neighbours) * sizeof(idx_t);
    int file = memfd_create(PROCESS_NAME, MFD_CLOEXEC);
    Request *request = file >= 0 && ftruncate(file, (off_t)bytes) == 0
                           ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                           : MAP_FAILED;
    if (request == MAP_FAILED) {
        refuse(monitor, strerror(errno));
    } else {
        *request = (Request){question, getpid(), pacing_is_on(), graph->vertex_count};
        memcpy(request->numbers + vertices, graph->first_neighbour, (vertices + 1) * sizeof(idx_t));
        memcpy(request->numbers + 2 * vertices + 1, graph->neighbours, neighbours * sizeof(idx_t));
        if (run_process(monitor, file, request))
            memcpy(answers, request->numbers, vertices * sizeof *answers);
        munmap(request, bytes);
    }
    if (file >= 0)
        close(file);
    RELEASE(host, reserved);
    return monitor_running(monitor);
}
