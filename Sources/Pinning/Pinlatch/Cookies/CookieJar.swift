import FoundationEssentials
import PinlatchCurl
import PinlatchPolicy
import PinlatchSupport

/// One client's cookies, in memory (RFC 6265 §5.3 and §5.4). Each cookie that it holds is sent wherever it applies.
package final class CookieJar: Sendable {
    /// RFC 6265 §6.1 asks for at least 50 and 3,000.
    package static let domainLimit: Int = 180
    package static let totalLimit: Int = 3000

    private let suffixes: PublicSuffixes?
    private let contents: Locked<Contents> = .init(Contents())

    package convenience init() { self.init(suffixes: .system) }

    /// With no list of suffixes, a cookie goes back only to the host that set it.
    package init(suffixes: PublicSuffixes?) { self.suffixes = suffixes }

    /// The value of a request's `Cookie` field, or nil if no cookie applies.
    package func header(for target: RequestTarget, at now: Date) -> String? {
        let cookies = contents.withLock { $0.use(for: target, at: now) }
        return cookies.isEmpty ? nil : cookies.map { "\($0.name)=\($0.value)" }.joined(separator: "; ")
    }

    /// Takes the values of a response's `Set-Cookie` fields.
    package func store(_ setCookieValues: [String], from target: RequestTarget, at now: Date) {
        let cookies = setCookieValues.compactMap { Cookie($0, from: target, at: now, suffixes: suffixes) }
        guard !cookies.isEmpty else { return }
        contents.withLock { contents in
            contents.insert(target.origin.isSecure ? cookies : contents.sparingSecure(cookies, at: now), at: now)
        }
    }
}

private struct Contents {
    /// What a cookie of the same domain must share with another to replace it.
    struct Key: Hashable {
        let name: [UInt8]
        let path: [UInt8]
        let isHostOnly: Bool
    }

    struct Entry {
        let cookie: Cookie
        let created: Int
        var used: Int

        var key: Key { Key(cookie) }
    }

    private var domains: [HostName: [Key: Entry]] = [:]
    /// Orders creations and uses, since the clock may stand still or go back.
    private var step: Int = 0

    private var entries: [Entry] { domains.values.flatMap(\.values) }
    private var count: Int { domains.values.reduce(0) { $0 + $1.count } }

    /// The cookies for a request: longer paths first, and then the older.
    mutating func use(for target: RequestTarget, at now: Date) -> [Cookie] {
        let host = target.origin.host
        let path = target.path
        var found: [Entry] = []
        step += 1
        for domain in sequence(first: host, next: \.parent) {
            for (key, entry) in domains[domain] ?? [:] {
                let cookie = entry.cookie
                guard cookie.expiry > now, domain == host || !cookie.isHostOnly,
                    target.origin.isSecure || !cookie.isSecure, cookie.covers(path: path)
                else { continue }
                domains[domain]?[key]?.used = step
                found.append(entry)
            }
        }
        return found.sorted { ($1.cookie.path.count, $0.created) < ($0.cookie.path.count, $1.created) }.map(\.cookie)
    }

    /// Leaves out those that would replace, delete or shadow a `Secure` cookie, since anyone on the way can forge http.
    func sparingSecure(_ cookies: [Cookie], at now: Date) -> [Cookie] {
        let secure = Dictionary(grouping: entries.map(\.cookie).filter { $0.isSecure && $0.expiry > now }, by: \.name)
        return cookies.filter { new in
            !secure[new.name, default: []].contains { old in
                (old.domain.isWithin(new.domain) || new.domain.isWithin(old.domain)) && old.covers(path: new.path)
            }
        }
    }

    mutating func insert(_ cookies: [Cookie], at now: Date) {
        for cookie in cookies {
            step += 1
            let key = Key(cookie)
            let created = domains[cookie.domain]?[key].flatMap { $0.cookie.expiry > now ? $0.created : nil }
            domains[cookie.domain, default: [:]][key] = Entry(cookie: cookie, created: created ?? step, used: step)
        }
        for domain in Set(cookies.map(\.domain)) {
            evict(from: Array(domains[domain, default: [:]].values), downTo: CookieJar.domainLimit, at: now)
        }
        guard count > CookieJar.totalLimit else { return }
        evict(from: entries, downTo: CookieJar.totalLimit, at: now)
    }

    /// Removes the expired, and then those of the lowest rank (RFC 6265 §5.3).
    private mutating func evict(from group: [Entry], downTo limit: Int, at now: Date) {
        // `Secure` cookies go last, or a flood over http could clear the way for a forged one.
        func rank(_ entry: Entry) -> (Int, Int, Int) { (entry.cookie.isSecure ? 1 : 0, entry.used, entry.created) }
        let live = group.filter { $0.cookie.expiry > now }
        let excess = live.count > limit ? Array(live.sorted { rank($0) < rank($1) }.dropLast(limit)) : []
        for entry in group.filter({ $0.cookie.expiry <= now }) + excess {
            let domain = entry.cookie.domain
            domains[domain]?[entry.key] = nil
            if domains[domain]?.isEmpty == true { domains[domain] = nil }
        }
    }
}

extension Contents.Key {
    init(_ cookie: Cookie) {
        self.init(name: Array(cookie.name.utf8), path: cookie.path, isHostOnly: cookie.isHostOnly)
    }
}
