/// What holds for a request over all its hops, whatever a middleware makes of them.
struct Exchange: Sendable {
    let limits: TimeLimits
    let deadline: ContinuousClock.Instant?
    /// Nil if the body is streamed.
    let bodyLimit: Int?
    /// The origins whose redirects led to the present hop.
    var redirectors: [Origin] = []

    init(_ request: PinnedRequest, isStreamed: Bool, configuration: ClientConfiguration) throws(RequestError) {
        limits = try (request.timeouts ?? configuration.timeouts).checked()
        deadline = limits.total.map { .now + $0 }
        bodyLimit = isStreamed ? nil : request.maximumBodySize ?? configuration.maximumBodySize
        guard bodyLimit ?? 0 >= 0 else { throw RequestError("maximumBodySize can't be negative") }
    }
}
