//! One hook call, from payload to reply.
