#include "common/wire.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

typedef union Attachment {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} Attachment;

int wire_connect(void)
{
    struct sockaddr_un address = {AF_UNIX, ENGINE_SOCKET_PATH};
    int client = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (client < 0 || connect(client, (struct sockaddr *)&address, sizeof address) == 0)
        return client;
    int cause = errno;
    close(client);
    errno = cause;
    return NO_FD;
}

Message message_make(MessageType type)
{
    Message message;
    memset(&message, 0, sizeof message);
    message.version = PROTOCOL_VERSION;
    message.type = type;
    return message;
}

/* An order is several times the size of any other message, and short calls would feel the copying.
 */
static size_t message_bytes(uint32_t type)
{
    if (type == MESSAGE_RESULT)
        return sizeof(Message); /* so that what it encloses comes to lie apart from it */
    bool has_batch = type == MESSAGE_DONE || type == MESSAGE_BATCH;
    return offsetof(Message, order) + (type == MESSAGE_OPEN_JOB ? sizeof(JobOrder)
                                       : has_batch              ? sizeof(Batch)
                                                                : sizeof(Failure));
}

static WireResult send_packet(int socket, const struct msghdr *packet)
{
    while (sendmsg(socket, packet, MSG_NOSIGNAL) < 0)
        if (errno != EINTR)
            return errno == EAGAIN ? WIRE_WOULD_BLOCK : WIRE_CLOSED;
    return WIRE_OK;
}

WireResult wire_send(int socket, const Message *message, int fd)
{
    struct iovec body = {(void *)message, message_bytes(message->type)};
    struct msghdr packet = {.msg_iov = &body, .msg_iovlen = 1};
    Attachment attachment = {.bytes = {0}};
    if (fd != NO_FD) {
        attachment.header.cmsg_len = CMSG_LEN(sizeof fd);
        attachment.header.cmsg_level = SOL_SOCKET;
        attachment.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&attachment.header), &fd, sizeof fd);
        packet.msg_control = &attachment;
        packet.msg_controllen = sizeof attachment;
    }
    return send_packet(socket, &packet);
}

WireResult wire_send_enclosing(int socket, const Message *message, struct iovec *pieces,
                               size_t count)
{
    pieces[0] = (struct iovec){(void *)message, message_bytes(message->type)};
    return send_packet(socket, &(struct msghdr){.msg_iov = pieces, .msg_iovlen = count});
}

WireResult wire_receive(int socket, Message *message, int *fd)
{
    return wire_receive_enclosed(socket, message, fd, &(struct iovec){0});
}

WireResult wire_receive_enclosed(int socket, Message *message, int *fd, struct iovec *enclosure)
{
    struct iovec pieces[] = {{message, sizeof *message}, *enclosure};
    struct msghdr packet = {.msg_iov = pieces, .msg_iovlen = enclosure->iov_base ? 2 : 1};
    Attachment attachment;
    if (fd) {
        *fd = NO_FD;
        packet.msg_control = &attachment;
        packet.msg_controllen = sizeof attachment;
    }
    ssize_t length;
    while ((length = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC)) < 0)
        if (errno != EINTR)
            return errno == EAGAIN ? WIRE_WOULD_BLOCK : WIRE_CLOSED;
    if (length == 0)
        return WIRE_CLOSED;
    enclosure->iov_len = GREATER((size_t)length, sizeof *message) - sizeof *message;

    struct cmsghdr *header = CMSG_FIRSTHDR(&packet);
    if (fd && header && header->cmsg_type == SCM_RIGHTS && header->cmsg_len >= CMSG_LEN(sizeof *fd))
        memcpy(fd, CMSG_DATA(header), sizeof *fd);
    if ((size_t)length >= sizeof message->version && message->version != PROTOCOL_VERSION)
        return WIRE_OTHER_VERSION;
    return (size_t)length >= offsetof(Message, order) &&
                   (size_t)length >= message_bytes(message->type) && !(packet.msg_flags & MSG_TRUNC)
               ? WIRE_OK
               : WIRE_GARBLED;
}
