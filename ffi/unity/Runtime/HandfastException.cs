using System;

namespace Handfast
{
    /// <summary>A call that failed. It has changed nothing.</summary>
    public sealed class HandfastException : Exception
    {
        internal HandfastException(Status status, string message) : base(message) { Status = status; }

        /// <summary>What kind of failure it was.</summary>
        public Status Status { get; }
    }
}
