import type { Sql } from "../ports.ts";
import { History } from "./history.ts";
import { FLEET_MIGRATIONS, migrate } from "./migrations.ts";
import { Receipts } from "./receipts.ts";
import type {
  AccountRecord,
  DestinationRecord,
  FleetRecord,
  FollowUpRecord,
  IntentRecord,
  LookupRecord,
  NoticeRecord,
  PoolRecord,
  RequestRecord,
  ServerRecord,
} from "./records.ts";
import type { Table } from "./table.ts";
import { Tables } from "./tables.ts";

/** The scope of tables that have only one. */
export const ALL = "";

/** One fleet's SQLite database. */
export class Store extends Tables {
  readonly history: History;
  readonly receipts: Receipts;
  readonly fleet: Table<FleetRecord>;
  readonly pools: Table<PoolRecord>;
  readonly accounts: Table<AccountRecord>;
  readonly destinations: Table<DestinationRecord>;
  /** Scoped by pool. */
  readonly requests: Table<RequestRecord>;
  readonly servers: Table<ServerRecord>;
  readonly intents: Table<IntentRecord>;
  readonly followUps: Table<FollowUpRecord>;
  /** Scoped by account. */
  readonly lookups: Table<LookupRecord>;
  /** Scoped by destination. */
  readonly outbox: Table<NoticeRecord>;

  constructor(sql: Sql) {
    migrate(sql, FLEET_MIGRATIONS);
    super(sql);
    this.history = new History(sql);
    this.receipts = new Receipts(sql);
    this.fleet = this.table("fleet");
    this.pools = this.table("pools");
    this.accounts = this.table("accounts");
    this.requests = this.table("requests");
    this.servers = this.table("servers");
    this.intents = this.table("intents");
    this.lookups = this.table("lookups");
    this.outbox = this.table("outbox");
    this.destinations = this.table("destinations");
    this.followUps = this.table("follow_ups");
  }
}
