import PinlatchSupport

/// One origin's token, and the one refresh that all who need another share.
final class TokenKeeper: Sendable {
    /// A token, and which it was when it was handed out.
    struct Held: Sendable {
        let token: String
        fileprivate let user: Int
        fileprivate let round: Int
    }

    private struct State {
        var token: String?
        /// Counts the app's own replacements. A request of one user's is never sent again as another.
        var user: Int = 0
        /// Counts the refreshes that have ended, well or not.
        var round: Int = 0
        var failure: (any Error)?
        var isRefreshing: Bool = false

        var held: Held? { token.map { Held(token: $0, user: user, round: round) } }
    }

    private let state: Awaited<State>
    private let host: HostName
    private let timeLimit: Duration
    private let refresh: @Sendable () async throws -> String

    init(
        _ token: String?, for host: HostName, timeLimit: Duration,
        refresh: @escaping @Sendable () async throws -> String
    ) {
        state = Awaited(State(token: token))
        self.host = host
        self.timeLimit = timeLimit
        self.refresh = refresh
    }

    /// Waits for a refresh that is under way, rather than send a token that is known to be turned away.
    func current() async throws -> Held {
        var now: State = state.current
        let user: Int = now.user
        while now.user == user {
            if !now.isRefreshing, let held = now.held { return held }
            now = try await outcome(after: now.round)
        }
        throw RequestError("the app replaced the token while this request waited for one, so it was not sent")
    }

    /// The token to send in place of one that got a 401, or nil if the app has replaced that one itself.
    func successor(of held: Held) async throws -> String? {
        let after: State = try await outcome(after: held.round)
        return after.user == held.user ? after.token : nil
    }

    func replace(_ token: String?) {
        state.update { $0 = State(token: token, user: $0.user + 1, round: $0.round + 1) }
    }

    /// Starts a refresh unless one has started since that round, so a late 401 shares the outcome of the others.
    private func outcome(after round: Int) async throws -> State {
        let user: Int? = state.update { state in
            guard state.round == round, !state.isRefreshing else { return nil }
            state.isRefreshing = true
            return state.user
        }
        if let user { start(round, for: user) }
        let after: State = try await state.take { $0.round > round && !$0.isRefreshing ? $0 : nil }
        if let failure = after.failure { throw failure }
        return after
    }

    /// It is never cancelled: the server may already have spent the refresh token that it sent.
    private func start(_ round: Int, for user: Int) {
        let timer = Task { [self] in
            try await Task.sleep(for: timeLimit)
            end(round, with: NetworkError(.timedOut, host: host, "the token's refresh passed its time limit"))
        }
        Task { [self] in
            defer { timer.cancel() }
            do {
                let token: String = try await refresh()
                // One that comes after its time limit is still the newest, unless another has been fetched since.
                state.update { if $0.user == user, $0.round == round || $0.failure != nil { $0.token = token } }
                end(round, with: nil)
            } catch {
                end(round, with: error)
            }
        }
    }

    private func end(_ round: Int, with failure: (any Error)?) {
        state.update { state in
            guard state.round == round else { return }
            state = State(token: state.token, user: state.user, round: round + 1, failure: failure)
        }
    }
}
