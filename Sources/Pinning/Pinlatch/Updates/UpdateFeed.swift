import FoundationEssentials
import PinlatchSupport

/// Where one app's updates come from, and where they are kept. It holds no state, and believes nothing that it gets.
struct UpdateFeed: Sendable {
    /// An interceptor can pair an old update with the ETag of a newer one, and the server would then answer 304 to it.
    private static let tagLifetime: TimeInterval = 3 * 86_400

    let url: URL
    let host: HostName
    let store: UpdateStore?
    private let configuration: ClientConfiguration

    init(_ source: UpdateSource, configuration: ClientConfiguration) throws {
        url = source.url
        self.configuration = configuration
        host = try RequestTarget(url).origin.host
        let settings: UpdateSettings = configuration.updates
        store = try settings.folder.map { try UpdateStore(in: $0, isDefault: settings.stateFolder == nil, for: source) }
    }

    /// What the server has now. That is `known`, if the server says that it has not changed.
    func fetch(known: ServedUpdate?, under policy: TransportPolicy, or bundled: TransportPolicy) async throws
        -> ServedUpdate
    {
        var request = PinnedRequest(url, headers: ["Cache-Control": "no-cache"])
        let now: Date = configuration.now()
        if let known, abs(now.timeIntervalSince(known.fetchedAt)) < Self.tagLifetime {
            request.headers["If-None-Match"] = known.entityTag
        }
        request.followsRedirects = false
        request.maximumBodySize = Data.fileLimit
        request.timeouts = configuration.updates.timeLimits

        let channel = ServiceChannel(configuration: configuration)
        let response: PinnedResponse
        do { response = try await channel.send(request, under: policy) } catch is Refusal
            where policy.serial != bundled.serial
        {
            // A mistake in an update's anchors or blocked keys must not shut out the update that mends it.
            response = try await channel.send(request, under: bundled)
        }
        if response.status == 304, request.headers["If-None-Match"] != nil, let known { return known }
        guard response.status == 200 else {
            throw UnexpectedResponse(status: response, expected: 200..<201, serverText: response.body)
        }
        return ServedUpdate(envelope: response.body, entityTag: response.headers["ETag"], fetchedAt: now)
    }

    /// Says at the start, and not when the first update is lost, that updates can't be kept.
    func storageWarnings() -> [TrustEvent] {
        guard configuration.updates.storesUpdates else { return [] }
        let missing = "none of STATE_DIRECTORY, XDG_STATE_HOME and HOME names a folder, or the program is set-user-ID"
        guard let fault = store.map({ $0.prepare()?.description }) ?? missing else { return [] }
        let message =
            "updates can't be stored, so a restart will undo them: \(fault); set a state folder that is writable"
        return [TrustEvent(.updateNotStored, host: host, message: message)]
    }

    func rejection(_ outcome: String, _ error: any Error) -> TrustEvent {
        var event = TrustEvent(
            .updateRejected, host: host, message: "\(outcome): \((error as? Refusal)?.reason ?? "\(error)")")
        // libcurl's words include the time that an attempt took.
        if let failure = error as? NetworkError { event.cause = failure.code.rawValue }
        return event
    }
}
