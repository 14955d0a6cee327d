-- Added to the reference estate: its traps in other combinations. Files are copied, which is quicker than a job.
CREATE DATABASE extra;
USE extra;
CREATE TABLE delta_orc (id INT, val STRING) STORED AS ORC;
CREATE TABLE delta_text (id INT, val STRING);
CREATE TABLE base_text (id INT, val STRING);
CREATE TABLE delta_partitioned (id INT, val STRING) PARTITIONED BY (n INT) STORED AS ORC;
CREATE TABLE delta_text_partitioned (id INT, val STRING) PARTITIONED BY (n INT);
CREATE TABLE text_leftovers (id INT, val STRING);
CREATE TABLE stale_purge (id INT, val STRING) LOCATION '/data/extra_shared' TBLPROPERTIES ('external.table.purge'='true');
CREATE EXTERNAL TABLE stale_purge_reader (id INT, val STRING) LOCATION '/data/extra_shared';
CREATE TABLE external_false (id INT, val STRING) STORED AS ORC TBLPROPERTIES ('EXTERNAL'='FALSE');
CREATE TABLE odd_names (id INT, val STRING) PARTITIONED BY (label STRING) STORED AS ORC;
ALTER TABLE delta_partitioned ADD PARTITION (n=1);
ALTER TABLE delta_text_partitioned ADD PARTITION (n=1);
ALTER TABLE odd_names ADD PARTITION (label='it\'s a/b');
dfs -cp @/matrix.db/orc_hive/000000_0 @/extra.db/delta_orc/;
dfs -cp @/matrix.db/orc_hive/000000_0 @/extra.db/delta_partitioned/n=1/;
dfs -cp @/matrix.db/orc_hive/000000_0 @/extra.db/external_false/;
dfs -cp @/source/000000_0 @/extra.db/delta_text/;
dfs -cp @/source/000000_0 @/extra.db/base_text/;
dfs -cp @/source/000000_0 @/extra.db/delta_text_partitioned/n=1/;
dfs -cp @/source/000000_0 @/extra.db/text_leftovers/;
dfs -touchz @/extra.db/text_leftovers/_hidden;
dfs -cp @/source/000000_0 /data/extra_shared/;
INSERT INTO odd_names PARTITION (label='it\'s a/b') SELECT * FROM default.source;
!dfs -cp @/matrix.db/orc_hive/000000_0 "@/extra.db/odd_names/label=it%27s a%2Fb/$(x) 'y'.orc"
CREATE TABLE acid_odd (id INT) PARTITIONED BY (n INT, label STRING) CLUSTERED BY (id) INTO 1 BUCKETS STORED AS ORC TBLPROPERTIES ('transactional'='true');
INSERT INTO acid_odd PARTITION (n, label) SELECT id, IF(id < 3, NULL, 1), IF(id < 3, NULL, CONCAT('a\073 -- $', '{x} \\ "')) FROM default.source;
