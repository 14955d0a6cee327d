-- A small warehouse for Hive 1.2 to build, in the form of ../estate/estate.hql.
CREATE DATABASE old;
USE old;
CREATE TABLE text_hive (id INT, val STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
CREATE TABLE orc_hive (id INT, val STRING) PARTITIONED BY (dt STRING) STORED AS ORC;
CREATE TABLE orc_etl (id INT, val STRING) STORED AS ORC;
CREATE TABLE updated (id INT, val STRING) PARTITIONED BY (dt STRING) CLUSTERED BY (id) INTO 2 BUCKETS STORED AS ORC TBLPROPERTIES ('transactional'='true');
CREATE TABLE indexed (id INT, val STRING) STORED AS ORC;
CREATE TABLE list_bucketed (id INT, val STRING) SKEWED BY (val) ON ('a') STORED AS DIRECTORIES STORED AS ORC;
CREATE TABLE mixed (id INT, val STRING) PARTITIONED BY (dt STRING);
CREATE TABLE non_native (id INT, val STRING) STORED BY 'org.apache.hadoop.hive.ql.metadata.DefaultStorageHandler';
CREATE TABLE lower_case_external (id INT, val STRING) TBLPROPERTIES ('note'='it\'s');
CREATE TABLE shared (id INT, val STRING) STORED AS ORC;
CREATE EXTERNAL TABLE shared_external (id INT, val STRING) STORED AS ORC LOCATION '@/old.db/shared';
CREATE TABLE lost_serde (id INT, val STRING);
CREATE VIEW a_view AS SELECT id, val FROM text_hive;
CREATE INDEX by_val ON TABLE indexed (val) AS 'COMPACT' WITH DEFERRED REBUILD;
CREATE INDEX by_id ON TABLE orc_etl (id) AS 'BITMAP' WITH DEFERRED REBUILD IN TABLE own_name;
SET hive.enforce.bucketing=true;
INSERT INTO TABLE text_hive VALUES (1,'a'),(2,'b'),(3,'c');
FROM text_hive INSERT INTO TABLE orc_etl SELECT id, val INSERT INTO TABLE orc_hive PARTITION (dt) SELECT id, val, concat('day ', id) INSERT INTO TABLE mixed PARTITION (dt='old') SELECT id, val;
INSERT INTO TABLE updated PARTITION (dt='it\'s 1/2') SELECT id, val FROM text_hive;
DELETE FROM updated WHERE id = 2;
ALTER TABLE mixed SET FILEFORMAT ORC;
ALTER TABLE lower_case_external SET TBLPROPERTIES ('EXTERNAL'='true');
!metastore UPDATE SERDES JOIN SDS USING (SERDE_ID) JOIN TBLS USING (SD_ID) SET SLIB='com.example.RetiredSerDe' WHERE TBL_NAME='lost_serde'
!dfs -chown -R etl:etl @/old.db/orc_etl
