-- DDL is not transactional in MySQL, so each statement can be run again.

-- +goose NO TRANSACTION
-- +goose Up

-- How many terminals must approve a reading. Like the thresholds, it is set when the ledger is made.
SET @ddl = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'ledgers' AND column_name = 'min_terminals'),
  'DO 0', 'ALTER TABLE ledgers ADD COLUMN min_terminals INT NOT NULL DEFAULT 1');
PREPARE ddl FROM @ddl;
EXECUTE ddl;
DEALLOCATE PREPARE ddl;
