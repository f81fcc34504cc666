#pragma once

#include <QAbstractTableModel>

#include "core/report/view/measure.hpp"
#include "ui/work/view_item.hpp"

// These functions give a viewer's values as text.
namespace lockstep::ui {

/// An element with all of its digits, and with both parts if it is complex.
std::string elementText(const Piece& piece, const Shape& index);

/// An element's value and, if there is a reference, the reference's value and their distance.
std::string readingAt(const ViewItem& item, const Frame& frame, const Shape& index);

std::string statisticsText(const view::Statistics& found);

/// A table model of an array whose last axis has named columns. Qt::UserRole gives the numbers.
class ArrayTable : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  void show(const Frame& frame);

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation way, int role) const override;

 private:
  Frame frame_;
};

}  // namespace lockstep::ui
