-- Names are VARBINARY, because text collations ignore case or trailing spaces.
-- DDL is not transactional in MySQL, so each statement can be run again.

-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS ledgers (
  id                 INT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  namespace          VARBINARY(63) NOT NULL,
  name               VARBINARY(63) NOT NULL,
  register_threshold INT NOT NULL,
  business_threshold INT NOT NULL,
  UNIQUE KEY by_name (namespace, name)
) ENGINE = InnoDB;

-- One row per origin, for good. Its epoch is the fence.
CREATE TABLE IF NOT EXISTS origins (
  id         INT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  ledger_id  INT UNSIGNED NOT NULL,
  name       VARBINARY(63) NOT NULL,
  public_key BINARY(32) NOT NULL,
  epoch      BIGINT UNSIGNED NOT NULL,
  pod        VARBINARY(253) NOT NULL,
  address    VARBINARY(64) NOT NULL,
  failovers  BLOB NOT NULL,
  UNIQUE KEY by_name (ledger_id, name)
) ENGINE = InnoDB;

-- body is the entry. All other columns but epoch, hash and signature repeat parts of it, to find it by.
CREATE TABLE IF NOT EXISTS entries (
  origin_id    INT UNSIGNED NOT NULL,
  position     BIGINT UNSIGNED NOT NULL,
  epoch        BIGINT UNSIGNED NOT NULL,
  kind         TINYINT UNSIGNED NOT NULL,
  time_us      BIGINT NOT NULL,
  tx_id        BINARY(32) NULL COMMENT 'of a transaction, or of what a confirmation confirms',
  ledger_id    INT UNSIGNED NOT NULL,
  reading_of   BINARY(18) NULL COMMENT 'the GUID, for a reading',
  payload_size INT UNSIGNED NOT NULL COMMENT 'the payload is the end of body',
  body         MEDIUMBLOB NOT NULL,
  hash         BINARY(32) NOT NULL COMMENT 'of the chain up to here',
  signed_at    BIGINT UNSIGNED NOT NULL COMMENT 'the last position of the group',
  signature    BINARY(64) NULL COMMENT 'on the last row of a group',
  PRIMARY KEY (origin_id, position),
  KEY by_tx (tx_id(8)),
  KEY by_device (ledger_id, reading_of, time_us)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS snapshots (
  origin_id INT UNSIGNED NOT NULL,
  entries   BIGINT UNSIGNED NOT NULL COMMENT 'how many entries, of all logs, it reflects',
  epoch     BIGINT UNSIGNED NOT NULL,
  chunks    INT NOT NULL,
  digest    BINARY(32) NOT NULL,
  time_us   BIGINT NOT NULL,
  PRIMARY KEY (origin_id, entries, epoch)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS snapshot_chunks (
  origin_id INT UNSIGNED NOT NULL,
  entries   BIGINT UNSIGNED NOT NULL,
  epoch     BIGINT UNSIGNED NOT NULL,
  number    INT NOT NULL,
  data      MEDIUMBLOB NOT NULL,
  PRIMARY KEY (origin_id, entries, epoch, number)
) ENGINE = InnoDB;

-- A row reserves a GUID for an identity; an entry in the terminal's log registers it.
CREATE TABLE IF NOT EXISTS devices (
  ledger_id  INT UNSIGNED NOT NULL,
  type       BIGINT UNSIGNED NOT NULL,
  mark1      VARBINARY(255) NOT NULL,
  mark2      VARBINARY(255) NOT NULL,
  guid       BINARY(18) NOT NULL,
  terminal   VARBINARY(63) NOT NULL,
  generation BIGINT UNSIGNED NOT NULL,
  PRIMARY KEY (ledger_id, type, mark1, mark2),
  UNIQUE KEY by_guid (ledger_id, guid)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS serials (
  ledger_id INT UNSIGNED NOT NULL,
  type      BIGINT UNSIGNED NOT NULL,
  n         BIGINT UNSIGNED NOT NULL,
  PRIMARY KEY (ledger_id, type)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS resources (
  ledger_id INT UNSIGNED NOT NULL,
  name      VARBINARY(256) NOT NULL,
  number    INT UNSIGNED NOT NULL,
  PRIMARY KEY (ledger_id, name)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS recordings (
  ledger_id INT UNSIGNED NOT NULL,
  digest    VARBINARY(64) NOT NULL,
  data      MEDIUMBLOB NOT NULL COMMENT 'JSON: columns and rows',
  PRIMARY KEY (ledger_id, digest)
) ENGINE = InnoDB;
